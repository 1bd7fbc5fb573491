"""The one table of the papers that `replicate` can rerun. Importing it is instant.

Each name is a module or a folder here, which follows `studies.protocol.Study`.
"""

from typing import Literal, get_args

StudyName = Literal["kajic2023", "zhou2021", "zhou2022", "maboudi2021", "nasr2019", "kim2021"]
STUDIES: tuple[StudyName, ...] = get_args(StudyName)
