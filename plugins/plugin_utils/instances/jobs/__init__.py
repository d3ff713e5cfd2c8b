"""The kinds of jobs. A new one is a file here, a line below, and a role that imports the shared one."""

from .adopt import Adopt
from .base import Job
from .drain import Drain
from .evacuate import Evacuate
from .forget import Forget
from .migrate import Migrate
from .place import Place
from .rebalance import Rebalance
from .restore import Restore
from .rolling import Rolling
from .start import Start
from .status import Status

JOBS: dict[str, type[Job]] = {
    job.name: job
    for job in (Adopt, Drain, Evacuate, Forget, Migrate, Place, Rebalance, Restore, Rolling, Start, Status)
}
