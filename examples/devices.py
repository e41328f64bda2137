"""What the training examples share: settings for the device, and freezing the lowest layers."""

import torch
from transformers import AutoModelForCausalLM

ON_GPU = torch.accelerator.is_available()
CPU_HAS_BF16 = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "bf16"))
SETTINGS = {
    "use_cpu": not ON_GPU,
    "bf16": torch.cuda.is_bf16_supported() if torch.cuda.is_available() else CPU_HAS_BF16,
    "gradient_checkpointing": ON_GPU,
    "report_to": "none",
}


def load_model(name: str, frozen_layers: int) -> torch.nn.Module:
    """Frozen layers save their share of the backward pass. The embeddings freeze with them."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    if frozen_layers:
        model.get_input_embeddings().requires_grad_(False)
        model.base_model.layers[:frozen_layers].requires_grad_(False)
    return model
