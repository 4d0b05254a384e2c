"""Whisper's encoder, with a small convolutional head.

Its upper layers see only every second step. A transformer keeps each step's position with it, so those that are left
come out much as they would have, for half the work.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

BANDS = 80
HEAD_WIDTH = 128
FULL_RATE_LAYERS = 2
_ATTENTION_WIDTH = 64


def neighbours(x: Tensor, offsets: tuple[int, ...], stride: int = 1) -> Tensor:
    """Frames at `offsets` side by side. A convolution is then a matrix product, which runs well in 8 bits."""
    reach = max(offsets)
    padded = functional.pad(x, (0, 0, reach, reach))
    return torch.cat([padded[:, reach + offset : (offset - reach) or None : stride] for offset in offsets], dim=-1)


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.reduce = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.heads = width // _ATTENTION_WIDTH

    def attend(self, projected: Tensor) -> Tensor:
        query, key, value = projected.unflatten(-1, (3, self.heads, _ATTENTION_WIDTH)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.merge(self.attend(self.project(self.attention_norm(x))))
        return x + self.reduce(functional.gelu(self.expand(self.feed_norm(x))))


class Network(nn.Module):
    """(batch, frames, BANDS + 1) at 100 frames a second -> an embedding at 50. The last input is the leak flag."""

    positions: Tensor

    def __init__(self, encoder: str, outputs: int) -> None:
        super().__init__()
        stored = load_file(hf_hub_download(encoder, "model.safetensors"))
        prefix = "model.encoder."
        weights = {name.removeprefix(prefix): own.float() for name, own in stored.items() if name.startswith(prefix)}
        width, layers = weights["conv1.bias"].numel(), sum(name.endswith("fc1.bias") for name in weights)
        self.register_buffer("positions", weights["embed_positions.weight"], persistent=False)
        self.first, self.second = nn.Linear(3 * BANDS, width), nn.Linear(3 * width, width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layers))
        self.load_state_dict(_renamed(weights, layers))
        self.leak = nn.Parameter(torch.zeros(width))
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.narrow_early, self.narrow_late = nn.Linear(width, HEAD_WIDTH), nn.Linear(width, HEAD_WIDTH)
        self.leak_to_head = nn.Parameter(torch.randn(HEAD_WIDTH))
        self.near, self.far = nn.Linear(3 * HEAD_WIDTH, HEAD_WIDTH), nn.Linear(5 * HEAD_WIDTH, HEAD_WIDTH)
        self.classify = nn.Linear(HEAD_WIDTH, outputs)

    def forward(self, inputs: Tensor) -> Tensor:
        """The head's features, then the encoder's, which new labels can be learned from."""
        mels, leak = inputs[..., :BANDS], inputs[:, ::2, BANDS:]
        x = functional.gelu(self.first(neighbours(mels, (-1, 0, 1))))
        x = functional.gelu(self.second(neighbours(x, (-1, 0, 1), stride=2)))
        x = x + self.positions[: x.shape[1]]
        for layer in self.layers[:FULL_RATE_LAYERS]:
            x = layer(x)
        early = self.norm(x)  # keeps the sharp edges that later layers blur
        x = (x + leak * self.leak)[:, ::2]
        for layer in self.layers[FULL_RATE_LAYERS:]:
            x = layer(x)
        late, each_twice = self.norm(x), torch.arange(early.shape[1], device=x.device) // 2
        head = self.narrow_early(functional.dropout(early, 0.1, self.training))
        head = head + self.narrow_late(functional.dropout(late, 0.1, self.training))[:, each_twice]
        head = functional.gelu(head + leak * self.leak_to_head)
        head = head + functional.gelu(self.near(neighbours(head, (-1, 0, 1))))
        head = head + functional.gelu(self.far(neighbours(head, (-6, -3, 0, 3, 6))))
        return torch.cat([head, late[:, each_twice]], dim=-1)

    def logits(self, embedding: Tensor) -> Tensor:
        return self.classify(embedding[..., :HEAD_WIDTH])


def _renamed(weights: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    state = {}
    for ours, theirs in (("first", "conv1"), ("second", "conv2")):
        state[f"{ours}.weight"] = weights[f"{theirs}.weight"].transpose(1, 2).flatten(1)
        state[f"{ours}.bias"] = weights[f"{theirs}.bias"]
    names = {
        "attention_norm": "self_attn_layer_norm",
        "merge": "self_attn.out_proj",
        "feed_norm": "final_layer_norm",
        "expand": "fc1",
        "reduce": "fc2",
    }
    for layer in (f"layers.{number}" for number in range(layers)):
        weights[f"{layer}.self_attn.k_proj.bias"] = torch.zeros_like(weights["conv1.bias"])
        for kind in ("weight", "bias"):
            state |= {f"{layer}.{ours}.{kind}": weights[f"{layer}.{theirs}.{kind}"] for ours, theirs in names.items()}
            state[f"{layer}.project.{kind}"] = torch.cat([weights[f"{layer}.self_attn.{p}_proj.{kind}"] for p in "qkv"])
    return state
