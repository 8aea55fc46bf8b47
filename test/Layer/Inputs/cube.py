"""Runs vkcube, and requires that it draws. The argument is the folder of Xvfb's screen."""

import ctypes
import subprocess
import sys
from pathlib import Path

# A window without a background, under the cube's, keeps the last frame on the screen.
x = ctypes.CDLL("libX11.so.6")
x.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x.XOpenDisplay(None))
root = x.XDefaultRootWindow(display)
window = x.XCreateWindow(display, root, 0, 0, 256, 256, 0, 0, 1, None, ctypes.c_ulong(0), None)
x.XMapWindow(display, window)
x.XSync(display, 0)
command = ["vkcube", "--c", "20", "--width", "256", "--height", "256"]
subprocess.run(command, check=True, stdout=sys.stderr)
x.XSync(display, 0)
frame = Path(sys.argv[1], "Xvfb_screen0").read_bytes()[-256 * 256 * 4 :]
assert len(set(frame)) > 50
