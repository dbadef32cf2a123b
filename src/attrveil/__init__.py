"""Hide a sensitive attribute in a representation, attack it, and certify what can be proved."""

from attrveil.evaluation.certificates import Certificate, certify

__all__ = ["Certificate", "certify"]
