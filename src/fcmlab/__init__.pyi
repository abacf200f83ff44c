from .errors import InputError as InputError
from .forecast.forecaster import Forecaster as Forecaster
from .kernels.inference import Inference as Inference
from .learners.conformance import check_learner as check_learner
from .learners.learning import Fit as Fit
from .learners.learning import learn as learn
from .learners.parameters import Range as Range
from .maps.combining import combine_maps as combine_maps
from .maps.files import read_map as read_map
from .maps.files import read_maps as read_maps
from .maps.fuzzy_map import FuzzyMap as FuzzyMap
from .problems.control import control_problem as control_problem
from .problems.measured import measured_problem as measured_problem
from .problems.losses import Transitions as Transitions
from .problems.objective import Estimate as Estimate
from .problems.problem import Problem as Problem
from .problems.series import series_problem as series_problem
from .problems.transitions import transition_problem as transition_problem
from .problems.user_objective import UserObjective as UserObjective
from .study.storage.results import Results as Results
from .study.storage.results import open_results as open_results
from .tables.reading import read_series as read_series
from .tables.reading import read_table as read_table

__version__: str
