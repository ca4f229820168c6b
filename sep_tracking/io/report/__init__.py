"""report.html: one page, with nothing to fetch, that shows and plays a folder of results."""
