"""hypothesis.errors. Chef itself raises few of these."""

from .._state import Rejected


def _define(name: str, *bases: type[BaseException]) -> type[Exception]:
    return type(name, bases, {"__module__": "hypothesis.errors"})


HypothesisException = _define("HypothesisException", Exception)
UnsatisfiedAssumption = _define("UnsatisfiedAssumption", HypothesisException, Rejected)
InvalidArgument = _define("InvalidArgument", HypothesisException, TypeError)
InvalidDefinition = _define("InvalidDefinition", HypothesisException, TypeError)
ResolutionFailed = _define("ResolutionFailed", InvalidArgument)
NoSuchExample = _define("NoSuchExample", HypothesisException)
Unsatisfiable = _define("Unsatisfiable", HypothesisException)
InvalidState = _define("InvalidState", HypothesisException)
FailedHealthCheck = _define("FailedHealthCheck", HypothesisException)
DeadlineExceeded = _define("DeadlineExceeded", HypothesisException)
DidNotReproduce = _define("DidNotReproduce", HypothesisException)
Frozen = _define("Frozen", HypothesisException)
Flaky = _define("Flaky", HypothesisException)
FlakyStrategyDefinition = _define("FlakyStrategyDefinition", Flaky)
FlakyFailure = _define("FlakyFailure", ExceptionGroup, Flaky)
BackendCannotProceed = _define("BackendCannotProceed", HypothesisException)
HypothesisWarning = _define("HypothesisWarning", HypothesisException, Warning)
HypothesisDeprecationWarning = _define("HypothesisDeprecationWarning", HypothesisWarning, FutureWarning)
HypothesisSideeffectWarning = _define("HypothesisSideeffectWarning", HypothesisWarning)
NonInteractiveExampleWarning = _define("NonInteractiveExampleWarning", HypothesisWarning)
SmallSearchSpaceWarning = _define("SmallSearchSpaceWarning", HypothesisWarning)

__all__ = [name for name, value in globals().items() if isinstance(value, type) and name != "Rejected"]
