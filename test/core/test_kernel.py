import subprocess
import sys

CALLER = """
from callee import value
from sep_tracking.core.kernel import kernel

@kernel
def doubled():
    return 2 * value()

print(doubled(), sum(doubled.stats.cache_hits.values()))
"""


def test_the_cache_is_used_until_a_kernel_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def run(value):
        callee = f"from sep_tracking.core.kernel import kernel\n@kernel\ndef value():\n    return {value}\n"
        (tmp_path / "callee.py").write_text(callee)
        return subprocess.check_output([sys.executable, tmp_path / "caller.py"], text=True).split()

    assert [run(1), run(1), run(100)] == [["2", "0"], ["2", "1"], ["200", "0"]]
