"""The recipes and the benchmarks take hours to run. Importing them shows at least that they still fit the product."""

import subprocess
import sys

# In a process of its own, so that no other test meets a stand-in.
IMPORT_ALL = """
import importlib, pkgutil, sys
from unittest.mock import MagicMock

# The extras `recipes` and `benchmarks` are too large to install for the tests.
EXTRAS = '''dynamax huggingface_hub jax nnAudio onnx onnxruntime.quantization piper piper.phonemize_espeak pomegranate
safetensors safetensors.torch transformers'''
sys.modules |= {name: MagicMock() for name in EXTRAS.split()}
for package in ("recipes", "benchmarks"):
    for module in pkgutil.walk_packages([package], f"{package}."):
        importlib.import_module(module.name)
        print(module.name)
"""


def test_every_recipe_and_benchmark_imports(root):
    result = subprocess.run([sys.executable, "-c", IMPORT_ALL], cwd=root, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert {"recipes.neural.build", "recipes.tables.ablations", "benchmarks.paper"} <= set(result.stdout.split())
