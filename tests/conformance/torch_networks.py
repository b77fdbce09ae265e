"""Real architectures for `torch_lineage.py`, small and seeded except for the pretrained one."""

from typing import Any

import torch
import transformers as hf
from torch import Tensor, nn

Network = tuple[nn.Module, tuple[Tensor, ...]]


class FirstOutput(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Any:
        return self.model(x)[0]


class DecodeStep(nn.Module):
    """One token of a decoder, whose keys and values go in and come out as tensors."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, token: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cache = hf.DynamicCache()
        for layer in range(keys.shape[0]):
            cache.update(keys[layer], values[layer], layer)
        logits = self.model(token, past_key_values=cache, use_cache=True).logits
        return logits, torch.stack([it.keys for it in cache.layers]), torch.stack([it.values for it in cache.layers])


class UNet(nn.Module):
    """Two ModuleLists of one class, whose items litert-torch names alike."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, padding=1)
        self.down = nn.ModuleList(self.block() for _ in range(2))
        self.up = nn.ModuleList(self.block() for _ in range(2))
        self.head = nn.ConvTranspose2d(8, 2, 2, stride=2)

    @staticmethod
    def block() -> nn.Module:
        return nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.InstanceNorm2d(8, affine=True), nn.LeakyReLU())

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        skips = []
        for block in self.down:
            skips.append(block(x))
            x = nn.functional.avg_pool2d(skips[-1], 2)
        for block in self.up:
            x = nn.functional.interpolate(x, scale_factor=2.0, mode="bilinear")
            x = block(x + skips.pop())
        return self.head(x).softmax(1)


def tokens(count: int = 8) -> tuple[Tensor]:
    return (torch.randint(0, 64, (1, count)),)


def image(size: int = 32) -> tuple[Tensor]:
    return (torch.randn(1, 3, size, size),)


def untrained(model: nn.Module) -> nn.Module:
    """Fresh norms and biases are all ones and zeros, which a converter would drop."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            tensor.uniform_(0.5, 1.5) if name.endswith("running_var") else tensor.normal_(0, 0.2)
    return model


def minilm() -> Network:
    return FirstOutput(hf.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")), tokens()


def qwen3_decode() -> Network:
    config = hf.Qwen3Config(
        vocab_size=64,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=8,
    )
    cache = torch.randn(2, 1, 2, 5, 8), torch.randn(2, 1, 2, 5, 8)
    return DecodeStep(untrained(hf.Qwen3ForCausalLM(config))), tokens(1) + cache


def mobilenet_v2() -> Network:
    config = hf.MobileNetV2Config(depth_multiplier=0.25, num_labels=10)
    return FirstOutput(untrained(hf.MobileNetV2ForImageClassification(config))), image(64)


def convnext() -> Network:
    config = hf.ConvNextConfig(num_stages=2, hidden_sizes=[16, 32], depths=[2, 2], num_labels=10)
    return FirstOutput(untrained(hf.ConvNextForImageClassification(config))), image()


def swin() -> Network:
    config = hf.SwinConfig(image_size=32, patch_size=2, embed_dim=16, depths=[2, 2], num_heads=[2, 4], window_size=4)
    return FirstOutput(untrained(hf.SwinForImageClassification(config))), image()


def gpt2() -> Network:
    config = hf.GPT2Config(vocab_size=64, n_embd=32, n_layer=2, n_head=2, n_positions=16, use_cache=False)
    return FirstOutput(untrained(hf.GPT2LMHeadModel(config))), tokens()


def t5_encoder() -> Network:
    config = hf.T5Config(
        vocab_size=64, d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4, feed_forward_proj="gated-gelu"
    )
    return FirstOutput(untrained(hf.T5EncoderModel(config))), tokens()


def segformer() -> Network:
    config = hf.SegformerConfig(
        num_encoder_blocks=2,
        depths=[1, 1],
        sr_ratios=[2, 1],
        hidden_sizes=[16, 32],
        patch_sizes=[7, 3],
        strides=[4, 2],
        num_attention_heads=[1, 2],
        mlp_ratios=[2, 2],
        decoder_hidden_size=16,
    )
    return FirstOutput(untrained(hf.SegformerForSemanticSegmentation(config))), image()


def unet() -> Network:
    return untrained(UNet()), image(16)


def wav2vec2() -> Network:
    model = hf.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h", num_hidden_layers=2)
    return FirstOutput(model), (torch.randn(1, 4000),)


def phi_decode() -> Network:
    config = hf.PhiConfig(
        vocab_size=64, hidden_size=32, intermediate_size=48, num_hidden_layers=2, num_attention_heads=4
    )
    cache = torch.randn(2, 1, 4, 5, 8), torch.randn(2, 1, 4, 5, 8)
    return DecodeStep(untrained(hf.PhiForCausalLM(config))), tokens(1) + cache


def mobilevit() -> Network:
    config = hf.MobileViTConfig(image_size=64, hidden_sizes=[16, 24, 32], neck_hidden_sizes=[8, 8, 16, 16, 24, 24, 32])
    return FirstOutput(untrained(hf.MobileViTForImageClassification(config))), image(64)


def efficientnet() -> Network:
    config = hf.EfficientNetConfig(image_size=64, width_coefficient=0.25, depth_coefficient=0.25, hidden_dim=320)
    return FirstOutput(untrained(hf.EfficientNetForImageClassification(config))), image(64)


def deberta() -> Network:
    config = hf.DebertaV2Config(
        vocab_size=64,
        hidden_size=32,
        intermediate_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        relative_attention=True,
        position_buckets=16,
        pos_att_type=["p2c", "c2p"],
    )
    return FirstOutput(untrained(hf.DebertaV2ForSequenceClassification(config))), tokens()
