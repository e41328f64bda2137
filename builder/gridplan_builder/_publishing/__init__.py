"""Publishing a built dataset on the Hugging Face Hub."""

from gridplan_builder._publishing.bundle import read_bundle
from gridplan_builder._publishing.plan import Plan
from gridplan_builder._publishing.target import Target, check_target
from gridplan_builder._publishing.upload import Upload

__all__ = ["Plan", "Target", "Upload", "check_target", "read_bundle"]
