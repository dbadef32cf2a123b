"""The methods by their names in config. A method is imported only when it is asked for."""

import pkgutil
from typing import TYPE_CHECKING

from attrveil.core.calls import imported
from attrveil.errors import InputError, unknown

if TYPE_CHECKING:
    from attrveil.methods.base import Method

METHODS = {
    "norm-train": "adversarial.norm_train:NormTrain",
    "alt-up": "adversarial.alt_up:AltUp",
    "grl": "adversarial.grl:Grl",
    "max-ent": "adversarial.max_ent:MaxEnt",
    "pca": "linear.pca:Pca",
    "plda": "linear.plda:Plda",
    "ppls": "linear.ppls:Ppls",
    "entropy-vae": "two_stream.entropy_vae:EntropyVae",
    "focal-entropy": "two_stream.focal_entropy:FocalEntropy",
    "ml-vae": "two_stream.ml_vae:MlVae",
    "odr": "two_stream.odr:Odr",
    "szabo": "two_stream.szabo:Szabo",
    "cycle-vae": "two_stream.cycle_vae:CycleVae",
    "drnet": "two_stream.drnet:DrNet",
    "lord": "two_stream.lord:Lord",
    "d2ae": "two_stream.d2ae:D2ae",
    "channel": "channel.method:Channel",
    "match": "match.method:Match",
    "fare": "fare:Fare",
    "dpsgd": "dpsgd:Dpsgd",
    "kernel-sarl": "kernel_sarl:KernelSarl",
    "ldp": "ldp:Ldp",
    "leace": "leace:Leace",
    "unprotected": "unprotected:Unprotected",
}


def find_method(name: str) -> "type[Method]":
    """`name` is one of `METHODS`, or a user's own as `module:Class`."""
    if name in METHODS:
        return pkgutil.resolve_name(f"attrveil.methods.{METHODS[name]}")
    if ":" not in name:
        raise unknown("method", name, METHODS)

    from attrveil.methods.base import Method

    found = imported(name, "method")
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"'{name}' is not a subclass of attrveil's Method")
    return found
