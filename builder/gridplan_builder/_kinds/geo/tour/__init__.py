"""`tour-v1`: its maker, its solver, and the ladder's sampler. Long rescues build on the solver."""

from .maker import MAKER as MAKER
