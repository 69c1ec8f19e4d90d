"""Every tuned constant of a fit, with its reason. They were set with the public sets in view."""

# The sample. Choices and out-of-fold figures hardly improve beyond this many rows. Wide rows get
# fewer, down to the least, so that the sample takes about 130 MB.
SAMPLE_ROWS, LEAST_SAMPLE_ROWS, SAMPLE_CELLS = 10_000, 1000, 2**24
# A rare class is filled up to this many rows, so that it takes part in the choices.
SAMPLE_ROWS_OF_EACH_CLASS = 32
# Blocks are joined until they have this many cells; a merge costs more than a small block does.
BLOCK_CELLS = 2**24
# Merging this many results at once keeps the tree shallow and a worker's memory small.
MERGE_BRANCHES = 4
# A fit remembers this many groups, in 0.8 MB, to tell later replicates from new samples.
REMEMBERED_GROUPS = 100_000

# Sketches. With twice the rank, a trial was 4.9 points off the exact fit; with four times, 0.3.
SKETCH_ROWS_PER_RANK = 4
# Small classes are kept whole. Each merge loses a little, so sketches that will merge keep more.
LEAST_SKETCH_ROWS, LEAST_MERGING_SKETCH_ROWS = 32, 64
# Up to this many rows or features, a full eigendecomposition is as cheap as Lanczos.
EXACT_SKETCH_WIDTH = 320
# Six steps settle the leading directions. Four are enough to compare candidates.
LANCZOS_STEPS, ROUGH_LANCZOS_STEPS, LANCZOS_SPARE_VECTORS = 6, 4, 8
# The pooled scatter is exact up to this many rows or features, where its eigenvectors take about
# a second. Beyond that it keeps its diagonal and so many directions.
EXACT_POOLED_WIDTH, WIDE_POOLED_RANK = 2048, 512

# Estimation. This share of the median variance is added to each feature's before standardising,
# or a nearly constant feature would be blown up.
VARIANCE_FLOOR = 0.01
# A direction no stronger than the noise keeps this share of its variance, so that a class has the
# rank that was asked for.
LEAST_SIGNAL = 0.01
# Weights count as copies if they are whole multiples of one unit: the lightest weight, or up to a
# tenth of it. Beyond this multiple, rounding could make any weight look whole.
MOST_UNITS_IN_LIGHTEST, MOST_COPIES = 10, 10_000

# Candidates. Small shrinkages are spaced by ratio, as the whitener's largest gain is.
SHRINKAGES = (1.0, 0.6, 0.3, 0.1, 0.01, 1e-4)
# One more direction matters less as the rank grows. High ranks are tried only if 32 wins.
RANKS, HIGH_RANKS = (*range(17), 18, 20, 24, 28, 32), (32, 40, 48, 64, 80, 96)
# Two whitenings that weigh all directions alike to within this share are tried only once.
SAME_WHITENING = 0.2
# Candidates share sketches of three times the highest rank; of twice, beyond this many cells.
CANDIDATE_SKETCH_CELLS = 60_000_000
# Fewer held-out rows than the first make the choice mostly luck, so the folds are dealt again, up
# to so many times. More than the second cost time and seldom change it.
LEAST_CHOOSING_ROWS, MOST_CHOOSING_ROWS, MOST_DEALS = 400, 1500, 3
# The loss counts a row as partly wrong when its margin is within these shares of the typical one.
SOFT_MARGINS = (0.05, 0.1, 0.2, 0.4)
# Candidates whose losses differ by less than this are tied, unless one makes clearly more errors.
TIED_LOSS = 0.0005
# Data count as centred if, over so many rows, their mean has under this share of the energy of
# their spread. Centred sets have under 0.1, and images, spectra and sensors over 0.7.
ROWS_FOR_A_MEAN, CENTRED_SHARE = 200, 0.2
# Of hundreds of candidates none makes so many standard errors fewer mistakes than another by luck.
CLEARLY_MORE_ERRORS = 3
# The choice is made again on so many resamples of the held-out rows, to see how far it flatters.
BOOTSTRAPS = 50
# Two rows that are held out in turn learn from each other, so luck is shared in pairs. Resampling
# rows shows only part of it, so that is multiplied by this number, which was set on pure noise.
SHARED_LUCK = 1.6
# With nothing to judge by, a direction takes so many rows, up to this rank.
ROWS_PER_DIRECTION, USUAL_RANK = 3, 16
# While the whitening is open, one-pass sketches follow this one, which lies between the others.
STREAM_SHRINKAGE = 0.1
# Likelihood alone gives a small class of a detector too few directions, and a middling one so many
# that strangers fit too. So it takes at least this rank, or this share of its samples, and more
# only with so many samples for each direction.
DETECTOR_RANK, DETECTOR_RANK_SHARE, DETECTOR_SAMPLES_PER_DIRECTION = 12, 0.6, 4

# Ensembles. They were set on half of the suite and on the development sets.
# Neighbouring ranks predict alike, so members are drawn from these. The high rank is for kernel
# features of classes with so many rows for each direction.
MEMBER_RANKS, HIGH_MEMBER_RANK, ROWS_PER_HIGH_DIRECTION = (0, 1, 2, 3, 5, 8, 12, 18, 32), 64, 4
# An average is steadier than one choice, so its folds are dealt again only below this many rows.
LEAST_AVERAGING_ROWS = 200
# Members that differ in whitening share sketches as large as those that the candidates had.
SHARED_SKETCH_RANK = 24
# Kernel features take so many landmarks for each class, within these bounds. With 150 classes,
# 1,500 gained a point over 600; with few classes, more than the least gained little for their cost.
LANDMARKS_OF_A_CLASS, LEAST_LANDMARKS, MOST_LANDMARKS = 10, 1000, 1500
# Gamma, over the mean squared distance between rows: nearly linear, local, and a mix of scales.
WIDE_KERNEL, NARROW_KERNEL, MIXED_KERNEL = (0.3,), (2.0,), (0.5, 2.0, 8.0)
# Landmarks may coincide. This ridge on their kernel matrix is far below any shrinkage.
KERNEL_RIDGE = 1e-6
# This share of a column's squared range is added to its variance before standardising, or a column
# that is seldom other than 0 would be blown up.
RANGE_FLOOR = 0.01
# Clipping sets in at about so many mean absolute deviations from the median.
CLIPPED_DEVIATIONS = 2
# A column's relevance is its variance between the classes over that within, to which this share of
# the median is added. Linear models take it to the first power, and kernels to the second.
RELEVANCE_FLOOR, LINEAR_RELEVANCE_POWER, KERNEL_RELEVANCE_POWER = 0.1, 0.75, 0.25
# The whitening before a kernel is not chosen, so it is a mild one.
KERNEL_SHRINKAGE = 0.3
# Of each held-out row, a candidate keeps so many classes. The others hold next to no probability.
FORECAST_CLASSES = 5
# Members come from at most so many candidates, with at least this share of the best one's weight.
SHORTLIST, SHORTLIST_WEIGHT = 300, 0.01
# So many draws of a member were as accurate as the average of all candidates.
MEMBER_DRAWS = 10
# The draws aim at that average, moved up to this share of the way to the truth, and half as far
# with so many samples. Aiming at the truth alone fits the held-out rows' luck.
TRUTH_SHARE, HALF_TRUTH_SAMPLES = 0.4, 150
# Resampling does not show the luck of the candidates' temperatures, which are fitted only once. So
# an ensemble's correction is multiplied by this number too, which was set on pure noise.
ENSEMBLE_LUCK = 1.3
# No further member is drawn that would take a row's prediction past so many multiplications, or
# past the second number times those of the first member drawn, if that is more.
PREDICTION_BUDGET, LEAST_COSTLY_MEMBERS = 8_000_000, 3
# The members are calibrated already, and a few held-out rows without an error would sharpen their
# mean to certainty. So its temperature is at least this.
LEAST_ENSEMBLE_TEMPERATURE = 0.5
# Each fold refits all members, so an ensemble is validated on fewer rows than one model is.
MOST_ENSEMBLE_HELD_OUT_ROWS = 2000
# Folds take all rows in memory up to this many cells, of columns or of kernel features.
ENSEMBLE_CELLS = 2**25

# Validation. This many held-out rows measure an accuracy to within 1.6 points.
MOST_HELD_OUT_ROWS = 4000
# As in scikit-learn. These folds stand in when the user's splits were made for other rows.
USUAL_FOLDS = 5
# Classes beyond a row's best few hold next to no probability, so the temperature ignores them.
CALIBRATED_CLASSES = 20
# Held-out scores are kept for up to this many classes a row, which takes 32 MB.
SCORED_CLASSES = 1000

# Fingerprints. After updates a model keeps this many, in 0.4 MB.
MOST_FINGERPRINTS = 50_000
# Values are coarse if, among so many distinct rows, no column has this share as many values.
COARSE_ROWS, COARSE_SHARE = 1000, 0.5
# Chance gives more rows that agree in half of their columns than in all, so under this ratio of
# the two, equal rows are copies.
NEAR_COPY_SHARE = 0.5
# Matches count as chance up to this multiple of the training set's own share of duplicates, since
# new rows may hold more of the classes that repeat most; and up to this quantile of their number.
CHANCE_ALLOWANCE, CHANCE_QUANTILE = 1.5, 0.999
# An update holds out no row of an old class if over this share may be training rows unrecognised.
MOST_HIDDEN_SHARE = 0.01

# Self-training. Each round takes in this share of each predicted class; the last let it settle.
SELF_TRAINING_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0)
# Nine directions hold the changes of light on a face, and such a plain model survives a shift.
PLAIN_RANK = 9
# Predicted labels cannot choose a whitening, so an open one is taken mild.
SELF_TRAINING_SHRINKAGE = 0.3
# Without held-out rows to test against, rows are of another domain if they lie this many times as
# far out as the model expects.
SHIFTED_DISTANCE = 3.0
# Class sizes need only come near their priors. So many rounds of scaling do that, with scores
# softened until the median lead is the second number.
BALANCING_ROUNDS, BALANCING_LEAD = 30, 2

# Transforms. TRAIT's ridges run from leaving the data alone to nearly the poster's objective.
TRAIT_RIDGES = (float("inf"), 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
# They are judged by subspaces of the plain rank, which a few hundred rows of a class settle.
TRAIT_JUDGING_ROWS = 300
# LRT's objective does not fall at every step, so progress is measured over this many.
LRT_PATIENCE = 10
