"""What a stage has to say besides its results. Nodes put it on /diagnostics; the command line prints it."""

from collections import Counter


class Status:
    """counts: of what was lost or skipped, such as `late_scans`. problems: what is wrong now, one sentence per kind."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.problems: dict[str, str] = {}
        self._news: dict[str, str] = {}

    def report(self, kind: str, problem: str) -> None:
        """Name the cause and the cure. A problem that lasts is news only once."""
        if kind not in self.problems:
            self._news[kind] = problem
        self.problems[kind] = problem

    def mention(self, kind: str, event: str) -> None:
        """For something that is over already: it is news, but no problem."""
        self._news[kind] = event

    def clear(self, kind: str) -> None:
        self.problems.pop(kind, None)

    def news(self) -> list[str]:
        """The problems that have begun since the last call."""
        news, self._news = self._news, {}
        return list(news.values())
