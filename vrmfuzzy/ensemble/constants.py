"""The tuned constants of the ensemble, each with its reason.

Read them as `constants.NAME` at call time. A dict holds one value per `Target.task`. The hyperparameter grids
are in `search/search_space.py`, and purely numerical guards stay beside the code that they protect.
"""

import numpy as np

# Search: tuning sample and folds
# -------------------------------

# Each candidate costs up to this many fits, and each fit still sees 80% of the tuning sample.
FOLD_COUNT = 5
# The folds of this many rows fit the dense SVM solver, and more rows seldom change the best candidate.
MAX_TUNING_ROWS = 2000
# The work grows with the number of class pairs, whose best hyperparameters are similar.
MAX_TUNING_CLASSES = 12
# The expected number of rows that subsampling keeps of a rare class, for 8 in each fold.
MIN_TUNING_ROWS_PER_CLASS = 40
# The search skips the remaining folds once it holds out this many independent rows, in total and of each
# class. More held-out rows did not improve the average.
SUFFICIENT_HELD_OUT_ROWS = 750
SUFFICIENT_HELD_OUT_ROWS_PER_CLASS = 40
# A training outlier within this factor of a held-out outlier's offset from the median makes it predictable.
SIMILAR_OUTLIER_RATIO = 2
# From this many rows, a loss is accurate to a few percent and fits are slow, so the search prunes harder.
LARGE_SAMPLE_ROWS = 1000
# The typical relative duration of each search round. Seven rounds let gamma change a thousandfold.
ROUND_DURATIONS = (15, 50, 20, 8, 4, 2, 1)
# Below this many rows, the time is spent in the Python interpreter, which threads cannot parallelize.
MIN_THREADED_SEARCH_ROWS = 150

# Search: losses
# --------------

# The slope of the sigmoid that smooths the zero-one loss, so that a margin of 1 has a negligible loss.
SMOOTH_LOSS_SLOPE = 4
# The candidate log odds at the root mean square margin. They range from near chance to near certainty.
LOG_LOSS_SLOPES = np.array([0.25, 0.5, 1, 1.5, 2.2, 3.3, 5, 8])
# The fraction of the smoothed labels' entropy that is subtracted from a log loss. At 1, sampling noise would
# dominate the ratio between the losses of two nearly perfect learners.
SUBTRACTED_ENTROPY_FRACTION = 0.9
# The log odds that a score of 1 represents. It puts all classifiers on one scale before averaging.
UNIT_SCORE_LOG_ODDS = 3
# Stated measurement errors nearly always help, so a view that ignores them must not be selected by chance.
IGNORED_ERRORS_LOSS_MULTIPLIER = 1.1
# A logarithmic target extrapolates too steeply, so it must lower the loss inside the training range.
LOG_TARGET_LOSS_MULTIPLIER = 1.08
# A linear regressor that matches a nonlinear one inside the training range extrapolates better.
LINEAR_REGRESSION_LOSS_MULTIPLIER = 0.85

# Target model
# ------------

# The candidate slopes of the mean function on the logarithmic link, from nearly linear to slightly steeper
# than the inverse link. Half of the prior is on 1, which is exact for multiplicative noise.
MEAN_SLOPES = np.arange(1, 13) / 10
MEAN_SLOPE_PRIOR = np.where(MEAN_SLOPES == 1, len(MEAN_SLOPES) - 1, 1)

# Continuous selection
# --------------------

# A weight fades to 0 over this fraction below a cutoff. It is far above the solvers' error, and keeps few
# additional members.
TAPER_WIDTH = 0.1
# Views and path steps within this relative loss of the best one share its role. Rounding changes a loss far
# less, and each further view repeats most of the search.
LOSS_TIE_TOLERANCE = 0.002

# Racing
# ------

# The rows that the first fold must hold out to eliminate candidates. A class label is less informative than
# a real value.
MIN_RACING_ROWS = {"classification": 80, "regression": 30}
# A candidate survives within a relative loss of RACING_MARGIN / sqrt(n_rows) of the best one. That is about
# four standard errors of a mean squared error.
RACING_MARGIN = 6
# The margin for LARGE_SAMPLE_ROWS or more, where a candidate outside it would get no averaging weight.
LARGE_SAMPLE_RACING_MARGIN = 3
# The expected duration of a later fold, which only the survivors run, relative to the first fold.
SURVIVOR_FOLD_DURATION = 0.5

# Averaging
# ---------

# Weights are proportional to loss ** (-sharpness * sqrt(n_rows)), first within a candidate group and then
# between groups. A classification loss is noisier, so its weights are more uniform.
WITHIN_GROUP_SHARPNESS = {"classification": 0.7, "regression": 1.0}
BETWEEN_GROUP_SHARPNESS = {"classification": 0.5, "regression": 0.6}
# The default budget keeps this many candidates per group, and only candidates and groups with at least this
# weight relative to the largest. A larger budget changed no error measurably.
DEFAULT_BUDGET_CANDIDATES = 6
DEFAULT_BUDGET_MIN_WEIGHT = 0.05
# From this many rows, refitting takes longer than the search, so the small budget applies.
SMALL_BUDGET_MIN_ROWS = 5000
SMALL_BUDGET_CANDIDATES = 2
SMALL_BUDGET_MIN_WEIGHT = 0.2
# The small budget keeps a candidate's first path step with this fraction of its largest step weight, since
# later steps are slower. At 2,000 rows, the loss of that step is higher by less than 2%.
EARLIEST_STEP_MIN_WEIGHT = 0.7
# A path step with less than this fraction of its group's largest step weight costs time and adds little.
MIN_STEP_WEIGHT = 0.02
# From this many rows, each SVM costs seconds, so only MAX_SVM_GROUPS groups of SVMs are refitted. A single
# group lost up to 6% in log loss.
SVM_GROUP_LIMIT_MIN_ROWS = 20_000
MAX_SVM_GROUPS = 2
# Only the capacity of an SVM grows with n_rows. Beyond the tuning sample, its loss falls approximately as
# n_rows ** -SVM_LEARNING_CURVE_EXPONENT.
SVM_LEARNING_CURVE_EXPONENT = 0.15

# Refitting and prediction
# ------------------------

# From this many rows, one fit uses a second thread better than a concurrent fit would.
MIN_THREADED_FIT_ROWS = 5000
# Expected durations, which only affect progress reports. Relative to the search, standardization takes
# STANDARDIZATION_DURATION and refitting takes REFIT_BASE_DURATION + (n_rows / REFIT_DURATION_ROWS) ** 2.
STANDARDIZATION_DURATION = 0.1
REFIT_BASE_DURATION = 0.4
REFIT_DURATION_ROWS = 15_000
# Relative to the final fits: the extra fits for calibration, and the propagation of input variance.
CALIBRATION_FIT_DURATION = 0.6
PROPAGATION_DURATION = 0.1
# The final fit of a Gaussian process or a linear model, relative to that of an SVM.
NON_SVM_FIT_DURATION = 0.05
# The approximate floats per row that members and variances need. It keeps a batch near the CPU cache.
PREDICTION_CELLS_PER_ROW = 100

# Learners: SVMs
# --------------

# The ratio between neighboring values of gamma. Averaging interpolates between them.
GAMMA_STEP = 4
# The ratio between neighboring values of C, as in the grids of the search spaces.
C_STEP = 4
# An additional narrow RBF kernel, since the losses of wide kernels give no sign of fine structure.
NARROW_GAMMA = 16
# The sample density, n_rows ** (1 / n_features), from which fine structure can be resolved.
NARROW_GAMMA_MIN_DENSITY = 8
# An RMSE below this multiple of epsilon may be caused by epsilon, so a smaller epsilon is tried.
MAX_RMSE_TO_EPSILON_RATIO = 2.5
# A candidate is retried with a smaller epsilon within this multiple of the best loss (twice the best RMSE).
EPSILON_RETRY_LOSS_RATIO = 4
# The tolerated KKT violation. Averaging hides an inexact solution, and a classifier tolerates more because
# only the sign of its score matters.
SVM_TOL = {"classification": 1e-2, "regression": 3e-3}
# max_iter is SVM_BASE_ITERATIONS + SVM_ITERATIONS_PER_ROW * n_rows. A candidate that needs more has too large
# a C to be selected. The limit applies both in the folds and in the final fit, so reaching it emits no
# convergence warning.
SVM_BASE_ITERATIONS = 2000
SVM_ITERATIONS_PER_ROW = 20

# Learners: linear models
# -----------------------

# The ridge penalties, relative to the total variance. Noise-free spectra need the smallest.
RIDGE_PENALTIES = 10.0 ** np.arange(1, -9.1, -0.5)
# Leave-one-out selects too small a penalty with replicates, and too large a one with class indicators.
# Cross-validation chooses among these multiples of it.
RIDGE_PENALTY_MULTIPLIERS = (1000.0, 30.0, 1.0, 1 / 30)
# The time of the eigendecomposition is cubic in the number of principal axes.
MAX_PRINCIPAL_AXES = 2000
# More rows would not change a linear fit.
MAX_LINEAR_ROWS = 20_000
# In linear models and SVMs, a row's weight is divided by 1 + this * input variance / total variance.
INPUT_VARIANCE_PENALTY = 5

# Learners: Gaussian processes
# ----------------------------

# The prior standard deviation of the log ARD inverse length scales, and the number of optimizer steps. Class
# labels carry less information about each feature than real values do.
ARD_PRIOR_STD = {"classification": 0.5, "regression": 1.0}
ARD_STEP_COUNT = {"classification": 4, "regression": 7}
# A learned metric has already weighted the features, and the few remaining hyperparameters converge quickly.
ISOTROPIC_STEP_COUNT = 4

# Learners: metric learning
# -------------------------

# This constant over n_rows is added to each squared correlation, so that no feature is excluded.
CORRELATION_FLOOR = 0.5
# Whitening keeps one principal component per this many rows. Later ones are mostly sampling noise.
ROWS_PER_COMPONENT = 3
# Metrics are learned from a few hundred rows, which cannot determine more components.
MAX_COMPONENTS = 150
# Added to the variance of each component (a feature has variance 1), to bound the gain of whitening.
WHITENING_FLOOR = 1e-3
# Half the exponent of the full gradient metric, which overfits a small sample.
GRADIENT_METRIC_EXPONENT = 1 / 4
# The k of the fuzzy k-nearest-neighbor rule of Qi, Yin and Dai (2007), as interpreted in docs/method.md.
NEIGHBOR_COUNT = 5
# The neighbor search is quadratic in the number of rows.
MAX_NEIGHBOR_ROWS = 600
# In regression, the fifth of the rows with the closest targets takes the role of a row's class.
SIMILAR_TARGET_DIVISOR = 5
# That set has at least this many rows, so that distances among the features still select the neighbors.
MIN_SIMILAR_TARGETS = 2 * NEIGHBOR_COUNT
# The fraction of its mean eigenvalue that regularizes the covariance among neighbors.
NEIGHBOR_COVARIANCE_FLOOR = 0.02

# Calibration: held-out rows
# --------------------------

# A tuning sample with less than this fraction of the rows would overstate the errors of the final fit, so
# calibration needs separate fits.
MIN_REPRESENTATIVE_FRACTION = 2 / 3
# This many held-out rows determine a coverage of 90% to about one percentage point.
MAX_CALIBRATION_ROWS = 1000
# Each further fold costs a full refit, so none is added once this fraction of those rows is held out.
MIN_CALIBRATION_FRACTION = 0.5
# The bound on n_rows * n_classes ** 2, since each row has a score for every class pair.
MAX_CALIBRATION_SCORES = 3_000_000
# From this many rows, the fit for calibration costs many seconds, so it uses half of them.
CALIBRATION_SUBSAMPLING_MIN_ROWS = 30_000

# Calibration: propagated and epistemic variance
# ----------------------------------------------

# The Monte Carlo draws per uncertain row. 32 determine the width of an interval to about 10%, and a
# probability is less sensitive.
DRAW_COUNT = {"classification": 12, "regression": 32}
# The memory estimate of sampling: the prior has up to MIXTURE_COMPONENTS components, each of which needs a
# float per draw and per feature, for up to MIXTURE_FEATURES features.
MIXTURE_COMPONENTS = 200
MIXTURE_FEATURES = 50
# The fraction of the rows of a small table whose Gaussian process variance exceeds the baseline. Held-out
# residuals already reflect the variance of the other rows.
HIGH_VARIANCE_FRACTION = 0.1
# Trimming drops 1 + n_rows // ROWS_PER_TRIMMED_VALUE values at each end of a feature, since outliers are
# few, and at most n_rows // MIN_ROWS_PER_TRIMMED_VALUE, so that a tiny table keeps its range.
ROWS_PER_TRIMMED_VALUE = 50
MIN_ROWS_PER_TRIMMED_VALUE = 10
# An extreme value is an outlier this many trimmed ranges beyond the trimmed bound, as for target outliers.
OUTLIER_RANGE_MULTIPLE = 3
# The range rule of thumb, which estimates a standard deviation that outliers do not inflate.
STDS_PER_RANGE = 4
# The cap on the distance from the trimmed range, in standard deviations. The outlier may be a valid value,
# and then the function is known to be bounded.
MAX_TRIMMED_DISTANCE = 8
# The variance per squared distance outside the training range, where a trend may continue or stop.
EXTRAPOLATION_VARIANCE = 0.15
# The multiplier of the epistemic variance in regression. A Gaussian process is overconfident far from its
# training rows, because it assumes that its covariance function is correct.
EPISTEMIC_WEIGHT = 3

# Calibration: noise model and intervals
# --------------------------------------

# The quantiles of the prediction at which the log variance may change its slope. They cover both tails.
NOISE_KNOT_QUANTILES = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
# The noise depends on this many of the most important features. Residuals cannot determine more slopes.
MAX_NOISE_FEATURES = 8
# Beyond this many standard deviations of a feature, the noise is assumed constant and is not extrapolated.
MAX_NOISE_Z_SCORE = 2.5
# The degrees of freedom of Student's t, so that one large residual does not inflate the local variance.
NOISE_DEGREES_OF_FREEDOM = 5
# Prior standard deviations that shrink the log variance to a constant: of its trend along the prediction, of
# its second difference at each knot, and of its slope per standard deviation of a feature.
NOISE_TREND_PRIOR_STD = 1.0
NOISE_CURVATURE_PRIOR_STD = 0.4
NOISE_SLOPE_PRIOR_STD = 0.2
# The prior standard deviation of the log weight of the propagated variance. In theory, that weight is 1.
PROPAGATED_WEIGHT_PRIOR_STD = 0.5
# The number of Fisher scoring iterations. Each changes a log parameter by at most 1.
NOISE_ITERATIONS = 12
# The cap on a row's leverage, so that the leave-one-out correction of its log variance at most doubles.
MAX_NOISE_LEVERAGE = 0.5
# With this many held-out rows, a bound is halfway between the symmetric quantile and the one-sided quantile.
# Fewer rows estimate skewness poorly.
SKEW_PRIOR_ROWS = 100

# Calibration: interpolation of precise targets
# ---------------------------------------------

# The posterior variance conditions on this many rows at most, and must be small at every training row.
MAX_INTERPOLATED_ROWS = 100
# The data agree with the stated errors while those raise the negative log-likelihood by the first value, and
# contradict them from the second. A likelihood-ratio test at 5% lies halfway.
STATED_NOISE_NLL_RANGE = (1.0, 3.0)
# Interpolation starts where the held-out variance of the function equals the stated variance, and is complete
# at twice that standard deviation. Noisier targets are better smoothed.
INTERPOLATION_VARIANCE_RATIO_RANGE = (1.0, 4.0)

# Calibration: probabilities
# --------------------------

# The four parameters are the log slope, the coefficient of the log class totals in the biases, the log
# coupling exponent, and the log weight of the propagated variance. Optimization starts at PLATT_PRIOR_MEAN.
# Only the slope has a flat prior, since a few rows cannot determine the others. The bounds keep the
# parameters finite on separable data.
PLATT_PRIOR_MEAN = np.array([1.0, 0.4, 0.0, 0.0])
PLATT_PRIOR_PRECISION = np.array([0.0, 3.0, 2.0, 0.5])
PLATT_BOUNDS = np.array([(-3, 4), (0, 1), (-1, 1), (-5, 2)])
# The relative tolerance of L-BFGS-B on the calibration loss.
PLATT_FTOL = 1e-5

# Missing indicators
# ------------------

# The fraction of tables with values missing at random that get a needless indicator, which costs little.
INDICATOR_SIGNIFICANCE_LEVEL = 0.02
# The test needs this many rows with a missing value, and as many without.
MIN_INDICATOR_ROWS = 3
# More indicators would outweigh the features themselves.
MAX_INDICATORS = 20
# Standardized residuals are clipped here, so that one row cannot make its missing values significant.
MAX_INDICATOR_Z_SCORE = 3
