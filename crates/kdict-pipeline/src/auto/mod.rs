//! The classifier that chooses its own settings.

mod fit;
mod landmarks;
mod learned;
mod means;
mod recipe;
mod sample;
mod search;
mod settings;
mod stage;

use std::sync::atomic::{AtomicUsize, Ordering};

use fit::Fit;
use kdict::{Classes, Classifier, Dictionary, Head, Scorer, Validation};
use kernel_core::{
    Basis, Columns, Error, Expansion, Kernel, Landmarks, Observer, Real, Result, Route, Silent,
    View, check,
};
use recipe::{Prepared, Recipe};
use sample::subsample;
pub use settings::{Auto, Choices, Features, HeldOut, RuleKind, Tunable};
use stage::{Form, Trial};

use crate::folds::pick;
use crate::{Chain, Predictor};

/// The broad search takes this many samples, and the narrow one this many.
const SEARCHED: [usize; 2] = [500, 2000];
/// Past this many samples, landmarks are much quicker than the exact fit and about as good.
const QUICK_SAMPLES: usize = 10_000;
/// The most landmarks by default, and with image features, which leave less to learn.
const LANDMARKS: [usize; 2] = [5000, 4000];

/// A fitted automatic classifier.
#[derive(Clone, Debug)]
pub struct Tuned<T: Real, K> {
    /// The model.
    pub predictor: Predictor<T, K>,
    /// Its settings, and how well it validated.
    pub choices: Choices,
}

impl<K: Tunable> Auto<K> {
    /// Chooses the open settings and learns a classifier, from `samples` and a label for each.
    pub fn fit<T: Real>(&self, samples: &impl Columns<T>, labels: &[usize]) -> Result<Tuned<T, K>>
    where
        K: Kernel<T>,
    {
        self.fit_observed(samples, labels, &Silent)
    }

    /// [`fit`](Self::fit), reporting to an observer that may cancel.
    pub fn fit_observed<T: Real>(
        &self,
        samples: &impl Columns<T>,
        labels: &[usize],
        observer: &dyn Observer,
    ) -> Result<Tuned<T, K>>
    where
        K: Kernel<T>,
    {
        let samples = samples.whole();
        check::matrix("samples", &samples)?;
        let classes = Classes::new(labels, samples.ncols())?;
        self.validate(samples.nrows())?;
        let job = Job {
            settings: self,
            samples,
            classes,
            observer,
            steps: AtomicUsize::new(0),
            width_is_open: self.kernel.clone().width_mut().is_some_and(|width| width.is_none()),
            is_exact_read_out: false,
        };
        job.run()
    }
}

/// One fit in progress.
struct Job<'a, T: Real, K> {
    settings: &'a Auto<K>,
    samples: View<'a, T>,
    classes: Classes,
    observer: &'a dyn Observer,
    /// The steps of the search so far.
    steps: AtomicUsize,
    width_is_open: bool,
    /// Whether the model is to be the read-out with every sample an atom.
    is_exact_read_out: bool,
}

/// A model after the image features, with its validation.
struct Outcome<T: Real, K> {
    preprocessor: Chain<T>,
    classifier: Classifier<T, K>,
    validation: Validation,
    held_out: HeldOut,
    hinge: bool,
}

impl<T: Real, K: Kernel<T> + Tunable> Job<'_, T, K> {
    fn run(mut self) -> Result<Tuned<T, K>> {
        let (settings, total) = (self.settings, self.samples.ncols());
        let mut recipes = Recipe::all(settings, self.samples)?;
        let inputs = self.samples.nrows();
        let widest = recipes.iter().map(|recipe| recipe.widest(inputs)).max().unwrap_or(inputs);
        let rules = settings.rules();
        let learns = settings.atoms_per_class.is_some() || !rules.contains(&RuleKind::Ridge);
        // A job that cannot fit the budget is refused before any work.
        self.is_exact_read_out = !learns && self.plan(&recipes[0])?.is_none();
        if learns {
            self.check_room_to_learn(&recipes[0])?;
            recipes.retain(|recipe| self.check_room_to_learn(recipe).is_ok());
        }
        if self.is_scarce() {
            let suits = |recipe: &Recipe| {
                self.prepare(recipe, &subsample(&self.classes, SEARCHED[0], 0)).is_ok()
            };
            let default = recipes.iter().position(suits).unwrap_or(recipes.len() - 1);
            recipes = vec![recipes.swap_remove(default)];
        }

        let [broad, narrow] = SEARCHED.map(|size| self.affordable(size, widest));
        let mut contenders = self.explore(&recipes, &broad)?;
        let challenger = match rules[..] {
            [_, _, ..] if !learns && !self.is_scarce() => {
                self.better_rule(&contenders[0], &broad)?
            }
            _ => None,
        };
        let mut searched = broad;
        if narrow.len() > searched.len() {
            (contenders, searched) = (vec![self.refine(&contenders, &narrow)?], narrow);
        }
        let mut best = contenders.swap_remove(0);

        let mut outcome = if learns {
            self.fit_dictionary(&best, &rules)?
        } else if let Some(landmarks) = self.plan(&best.recipe)? {
            self.fit_on_landmarks(&mut best, landmarks)?
        } else if searched.len() == total {
            self.keep_samples(best.clone(), &searched)?
        } else {
            let everything = subsample(&self.classes, total, settings.seed);
            self.keep_samples(self.refine(std::slice::from_ref(&best), &everything)?, &everything)?
        };
        if let Some(rule) = challenger {
            match self.fit_dictionary(&best, &[rule]) {
                Ok(other) if other.validation.brier < outcome.validation.brier => outcome = other,
                Ok(_) | Err(Error::Memory { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        outcome.finish(best.recipe)
    }

    /// Whether there is so little to validate on that a search would follow noise.
    fn is_scarce(&self) -> bool {
        let sizes = self.classes.sizes();
        // The first samples of a class are spent on learning it.
        sizes.iter().map(|size| size - 1).sum::<usize>() < 30
    }

    /// The landmarks for the read-out after `recipe`, unless it is exact.
    fn plan(&self, recipe: &Recipe) -> Result<Option<Landmarks>> {
        let (samples, classes) = (self.samples.ncols(), self.classes.count());
        let widest = recipe.widest(self.samples.nrows());
        let most = LANDMARKS[usize::from(recipe.features.is_some())];
        let preferred = Landmarks::new(most.min(samples - samples / 4));
        let bytes = |count| match count {
            None => self.exact_bytes(samples, widest),
            Some(count) => landmarks::bytes::<T>(count, samples, widest, classes),
        };
        self.settings.route.plan(
            samples,
            self.settings.memory,
            samples <= QUICK_SAMPLES,
            preferred,
            bytes,
        )
    }

    /// A stage holds a kernel matrix, its factor and that's inverse, and the samples in several layouts.
    fn exact_bytes(&self, samples: usize, widest: usize) -> u64 {
        let classes = self.classes.count().min(samples);
        let each = 8 * (3 * samples + 12 * classes) + 4 * widest * size_of::<T>();
        samples as u64 * each as u64
    }

    /// A subsample of about `size`, of which two stages fit the budget. It is all of the samples if
    /// they are not many more.
    fn affordable(&self, size: usize, widest: usize) -> Vec<usize> {
        let total = self.samples.ncols();
        let wholly = total <= size * 3 / 2
            && !matches!(self.settings.route, Route::Landmarks(_) if total > size);
        let mut size = if wholly { total } else { size };
        while size > 64 && 2 * self.exact_bytes(size + size / 5, widest) > self.settings.memory {
            size = size * 7 / 8;
        }
        subsample(&self.classes, size, self.settings.seed)
    }

    /// The exact model of a trial on the samples `members`, which are all there are.
    fn keep_samples(&self, trial: Trial, members: &[usize]) -> Result<Outcome<T, K>> {
        let (prepared, mut fit) = (self.prepare(&trial.recipe, members)?, trial.fit);
        let kernel = prepared.kernel_at(trial.point.octaves);
        if trial.point.model == Form::Means {
            let (validation, set) =
                (fit.validation, (&prepared.samples, &self.classes_of(members)?));
            let classifier = means::classifier(fit, &kernel, set, self.classes.labels.clone())?;
            let (preprocessor, held_out) = (prepared.preprocessor, HeldOut::LeaveOneOut);
            return Ok(Outcome { preprocessor, classifier, validation, held_out, hinge: false });
        }
        // Under the hinge, samples far from every boundary have no weight.
        let needed =
            |&at: &usize| at == 0 || fit.weights.row(at).iter().any(|&weight| weight != 0.0);
        let kept: Vec<usize> = (0..members.len()).filter(needed).collect();
        fit.weights = fit.weights.select_rows(&kept);
        let atoms = Expansion::new(Basis::new(&kernel, prepared.samples.gather(&kept))?, None)?;
        let dictionary = Dictionary::from_parts(vec![atoms], None)?;
        self.read_out(fit, prepared.preprocessor, dictionary, trial.point.model == Form::Hinge)
    }

    fn read_out(
        &self,
        fit: Fit,
        preprocessor: Chain<T>,
        dictionary: Dictionary<T, K>,
        hinge: bool,
    ) -> Result<Outcome<T, K>> {
        let validation = fit.validation;
        let head = Head::Linear { weights: fit.weights.map(T::of), ridge: fit.ridge };
        let (scorer, labels) = (Scorer::new(dictionary, None, head)?, self.classes.labels.clone());
        let classifier = Classifier::from_parts(scorer, labels, Some(fit.calibration), Vec::new())?;
        Ok(Outcome { preprocessor, classifier, validation, held_out: HeldOut::LeaveOneOut, hinge })
    }

    fn prepare(&self, recipe: &Recipe, members: &[usize]) -> Result<Prepared<T, K>> {
        recipe.prepare(&self.settings.kernel, self.samples.gather(members))
    }

    fn classes_of(&self, members: &[usize]) -> Result<Classes> {
        Classes::new(&pick(&self.classes.of_sample, members), members.len())
    }

    /// Counts a step of the search, and lets the observer cancel.
    fn step(&self) -> Result<()> {
        self.steps.fetch_add(1, Ordering::Relaxed);
        self.heartbeat().report("", 0, 0)
    }

    /// The observer for work within a step, which only passes on the search's own progress.
    fn heartbeat(&self) -> impl Observer {
        /// The usual length of a search. A longer one stays just short of its end.
        const STEPS: usize = 70;
        |_: &str, _: usize, _: usize| {
            let done = self.steps.load(Ordering::Relaxed);
            self.observer.progress("choosing settings", done, STEPS.max(done + 1))
        }
    }
}

impl<T: Real, K: Kernel<T> + Tunable> Outcome<T, K> {
    fn finish(self, Recipe { features, steps }: Recipe) -> Result<Tuned<T, K>> {
        let Self { preprocessor, classifier, validation, held_out, hinge } = self;
        let dictionary = classifier.dictionary();
        let (rule, ridge) = match classifier.scorer().head() {
            Head::Linear { ridge, .. } => (RuleKind::Ridge, *ridge),
            Head::PerClass { .. } => (RuleKind::PerClass, None),
            Head::Joint { .. } => (RuleKind::Joint, None),
        };
        let choices = Choices {
            cell: features.map(|features| features.cell()),
            steps,
            width: dictionary.kernel().clone().width_mut().and_then(|width| *width),
            rule,
            ridge,
            hinge,
            atoms: dictionary.count(),
            landmarks: dictionary.landmarks(),
            validation,
            held_out,
        };
        Ok(Tuned { predictor: Predictor { chain: preprocessor, classifier }, choices })
    }
}
