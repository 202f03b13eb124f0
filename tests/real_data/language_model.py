"""Checks the streamed areas' bounds and the clipping thresholds on DistilGPT2.

The classes are the commonest next tokens. Needs PyTorch, scikit-learn, transformers and the
network.
"""

import runpy
from pathlib import Path

import numpy as np
import torch
from corpus import sentences
from sklearn import metrics
from transformers import AutoModelForCausalLM, AutoTokenizer

import twinops

MODEL = "distilbert/distilgpt2"
ROWS, LENGTH, CLASSES = 96, 128, 20
PLAIN = runpy.run_path(str(Path(__file__).parents[2] / "python/tests/plain_clipping.py"))


def main() -> None:
    torch.set_grad_enabled(False)
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    ids = AutoTokenizer.from_pretrained(MODEL)(" ".join(sentences(2000))).input_ids
    tokens = torch.tensor(ids[: ROWS * LENGTH]).view(ROWS, LENGTH)
    common = tokens.ravel().bincount().topk(CLASSES).indices
    activations = []
    layer = model.transformer.h[3].mlp.act
    layer.register_forward_hook(lambda _, __, out: activations.append(out[:, ::16, :128].half()))
    outputs = [
        (logits[..., common], logits.softmax(-1)[..., common])
        for logits in (model(rows).logits[:, :-1] for rows in tokens.split(8))
    ]
    labels = (tokens[:, 1:, None] == common).view(-1, CLASSES)
    logits, probabilities = (torch.cat(x).view(-1, CLASSES) for x in zip(*outputs, strict=True))
    for kind, scores in {"logits": logits, "probabilities": probabilities}.items():
        seen = twinops.CurveAccumulator()
        for batch in zip(labels.split(1000), scores.split(1000), strict=True):
            seen.update(*batch)
        for name in ("roc_auc", "average_precision"):
            exact = getattr(metrics, f"{name}_score")(labels, scores)
            lower, upper = getattr(seen, f"{name}_bounds")()
            np.testing.assert_allclose(getattr(twinops, f"{name}_score")(labels, scores), exact)
            np.testing.assert_array_less([lower - 1e-14, exact], [exact, upper + 1e-14])
            print(f"{kind}: {name} is {exact:.4f}, with bounds {upper - lower:.1e} apart")

    values, x = twinops.QuantileAccumulator(), torch.cat(activations).numpy()
    for part in activations:
        values.update(part)
    for bits in (4, 8):
        found = [values.threshold("mse", bits=bits), values.threshold("entropy", bits=bits)]
        expected = [PLAIN[name](x, bits) for name in ("by_squared_error", "by_entropy")]
        np.testing.assert_allclose(found, expected, 1e-12)
        print(f"{bits} bits: thresholds {found[0]:.3f} and {found[1]:.3f}, as in plain NumPy")


if __name__ == "__main__":
    main()
