"""The models, plans and published figures of Kajić and Nematzadeh (2023)."""

from typing import Any

REFERENCE = "Kajić and Nematzadeh (2023), Evaluating visual number discrimination in deep neural networks"
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "ResNet-50": ("timm:resnet50.a1_in1k", {"optimizer": "sgd", "learning_rate": 1e-2}),
    "ViT-B": ("timm:vit_base_patch16_224.augreg2_in21k_ft_in1k", {"learning_rate": 5e-4}),
    "Swin-T": ("timm:swin_tiny_patch4_window7_224.ms_in1k", {"learning_rate": 5e-5}),
    "MLP": ("mlp", {"learning_rate": 1e-4}),
}
# The seeds for each split, by scale, model and start.
PLANS: dict[str, dict[tuple[str, str], dict[str, int]]] = {
    "smoke": {("MLP", "scratch"): {"each": 2, "leave-one-out": 1}},
    "cpu": {
        ("Swin-T", "scratch"): {"each": 3, "leave-one-out": 1},
        ("ResNet-50", "scratch"): {"each": 1},
        ("MLP", "scratch"): {"each": 3, "leave-one-out": 1},
        ("Swin-T", "fine-tuned"): {"each": 1},
        ("Swin-T", "frozen"): {"each": 1},
        ("ViT-B", "scratch"): {"each": 1},
    },
    "paper": {(model, "scratch"): {"each": 10, "leave-one-out": 10} for model in MODELS},
}
CPU_STEPS = {"ResNet-50": {"steps": 1000}, "ViT-B": {"steps": 300}, "MLP": {"steps": 2000}}  # five minutes at most
IMAGE_SIZE = 224  # pixels
MAPPED = "constant-size"  # the type whose embeddings are mapped
CHOICES = (
    "The paper gives no constant area, circumference or stroke. Ours are those of four circles of radius 20, and 2 px.",
    "In vary-size, radii that do not fit together are drawn again, so larger numbers get smaller circles.",
    "The L2 weight is 0.0001 and SGD has no momentum; the paper gives neither. Networks start as timm starts them.",
    "The MLP has the stated two layers of 256 units. At 224 px that is 38.6 million weights, not the stated 0.13.",
    "Each seed has its own training images. Of the paper's 1,100 test images we take 700 as test and 400 as "
    "validation images.",
    "The paper classes curves by eye. We use the rule in the Methods.",
)
CIRCUMFERENCE, HARDEST = "constant-circumference", "constant-circumference-contour"
# Table 1: per cent error on few and on many, for ResNet-50, ViT-B, Swin-T and the MLP.
TABLE_1 = {
    "vary-size": ((3.0, 11.8, 0.2, 17.4), (3.6, 11.9, 0.6, 7.8)),
    "constant-size": ((0.0, 35.5, 0.0, 32.1), (0.0, 0.3, 0.1, 5.0)),
    "constant-area": ((1.1, 33.0, 0.0, 7.5), (0.8, 7.2, 0.1, 2.8)),
    "constant-area-contour": ((0.4, 8.0, 0.0, 63.2), (1.5, 12.8, 0.3, 10.1)),
    CIRCUMFERENCE: ((0.6, 0.4, 0.0, 3.5), (0.0, 3.5, 0.0, 51.8)),
    HARDEST: ((8.7, 40.8, 0.7, 31.1), (9.9, 35.0, 12.8, 44.6)),
}
