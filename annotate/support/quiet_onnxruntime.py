"""onnxruntime with its telemetry off. Import it from here, and before any library that imports it.

Left alone, onnxruntime stores a device identifier under the home folder and reports to Microsoft some ten seconds
after it is imported. Both switches below are needed, and both hold for the whole process.
"""

import os

# onnxruntime reads this once, as it is first imported. It then makes no identifier and starts no uploader.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# If the user's program imported onnxruntime first, the uploader is already running, and nothing can stop it. This
# keeps our networks out of what it sends. It must stay off afterwards, since a network also reports as it is freed.
onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
