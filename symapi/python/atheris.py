"""Makes `import atheris` resolve to Chef's implementation of that API. Only the sandbox has this module."""

import sys

from chef._atheris import Atheris

sys.modules[__name__] = Atheris()
