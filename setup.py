"""Package metadata, for pip and colcon alike."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "sep_tracking"
NODES = ["mic_array", "tdoa", "fusion", "separation", "detector", "crosstalk", "hri_bridge", "player", "ready"]


def shared(folder, pattern):
    """The data_files entries that copy a folder's matching files, at any depth, into share/."""
    return [(f"share/{NAME}/{path.parent.as_posix()}", [str(path)]) for path in sorted(Path(folder).rglob(pattern))]


setup(
    name=NAME,
    version="0.1.0",
    description="Tracks and separates the people who speak around a robot's microphone array.",
    license="Apache-2.0",
    maintainer="Septracking maintainers",
    maintainer_email="maintainers@users.noreply.septracking.example",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.*", "**/*.*"]},
    exclude_package_data={"": ["*.pyc", "*.nbi", "*.nbc"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", "resource/commands.dsv"]),
        *shared("launch", "*.launch.py"),
        *shared("config", "*.*"),
    ],
    # No bound on NumPy: a robot keeps the one that its other packages were built against.
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "click",
        # Humble's own 0.55 loads pkg_resources, to which apt's OpenCV is a missing requirement of colcon's scripts.
        "numba>=0.57,!=0.58.0",  # 0.58.0 installs beside NumPy 1.21, then refuses to import.
        "numpy",
        "opencv-python-headless",
        "pyroomacoustics",
        "pyyaml",
        "rosbags>=0.11.7",
        "scipy>=1.8",
        "sounddevice",
        "soundfile",
        "soxr",
        "tqdm",
    ],
    extras_require={
        "test": ["pytest"],
        "train": ["matplotlib", "mido", "scikit-learn", "torch>=2.9"],
    },  # colcon test picks its runner from `test`.
    entry_points={
        "console_scripts": [
            f"sep-tracking = {NAME}.cli.main:main",
            *(f"{node}_node = {NAME}.ros.{node}:main" for node in NODES),
        ]
    },
)
