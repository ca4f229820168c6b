"""Times ODAS on one thread, with the settings that it ships for the ReSpeaker, from a file to files."""

import re
import subprocess

import numpy as np

from sep_tracking.core.values import RATE_HZ

INTERFACES = ("input", None, "tracks", "separated", "postfiltered", None)  # In the order of its settings file.
MICROPHONE = "{{ mu = {}; sigma2 = {}; direction = (0.0, 0.0, 1.0); angle = (80.0, 100.0); }}"


def settings(checkout, microphones_m):
    text = re.sub("#.*", "", (checkout / "config/odaslive/respeaker_usb_4_mic_array.cfg").read_text())
    sinks = iter(f'type = "file"; path = "odas-{name}";' if name else 'type = "blackhole";' for name in INTERFACES)
    text = re.sub(r"interface: \{.*?\}", lambda _: f"interface: {{ {next(sinks)} }}", text, flags=re.DOTALL)
    places = ", ".join(MICROPHONE.format(tuple(place), (0.0,) * 9) for place in microphones_m.round(5).tolist())
    text = re.sub(r"mics = \(.*?\}\s*\);", f"mics = ({places});", text, flags=re.DOTALL)
    text = re.sub(r"map: \(.*?\)", f"map: {tuple(range(1, len(microphones_m) + 1))}", text)
    text = text.replace('format = "json"', 'format = "undefined"', 1)
    return re.sub(r"nChannels = \d+", f"nChannels = {len(microphones_m)}", text)


def odas_loads(checkout, folder, audio, rig):
    """CPU seconds per second by its own profiler, which leaves start-up out: localising and tracking, and all."""
    (folder / "odas.cfg").write_text(settings(checkout, rig.microphones_m))
    np.clip(audio * 2**15, -(2**15), 2**15 - 1).astype("<i2").tofile(folder / "odas-input")
    command = [checkout.resolve() / "build/bin/odaslive", "-c", "odas.cfg", "-s", "-v"]
    report = subprocess.check_output(command, cwd=folder, text=True)
    parts = report.split("+ SSS")[0], report.split("+ TOTAL")[1].splitlines()[0]
    return [sum(map(float, re.findall(r"\. (\d+\.\d+) \(", part))) * RATE_HZ / len(audio) for part in parts]
