//! What the model expects of a step.

use fuin::FuinError;

#[derive(Debug, Default)]
pub struct Verdict {
    /// Every rule that the step breaks. Where several limits share an error, the text says which.
    broken: Vec<(FuinError, &'static str)>,
    /// Refusals that the rules leave to the program, which may be stricter than they demand.
    allowed: Vec<FuinError>,
}

impl Verdict {
    pub fn refuse(&mut self, when: bool, rule: FuinError) {
        self.refuse_for(when, rule, "");
    }

    pub fn refuse_for(&mut self, when: bool, rule: FuinError, cause: &'static str) {
        self.broken.extend(when.then_some((rule, cause)));
    }

    pub fn may_refuse(&mut self, when: bool, rule: FuinError) {
        self.allowed.extend(when.then_some(rule));
    }

    pub fn passes(&self) -> bool {
        self.broken.is_empty()
    }

    pub fn first_broken(&self) -> Option<String> {
        self.broken.first().map(|(rule, cause)| format!("{rule:?}:{cause}"))
    }

    /// Invariant 2: nothing passes that any ancestor would refuse. Invariant 7: a refusal names a
    /// rule that was broken. And nothing is refused without cause.
    pub fn check(&self, outcome: &str) {
        let mut rules = self.broken.iter().map(|(rule, _)| rule).chain(&self.allowed);
        let agreed = match outcome {
            "ok" => self.passes(),
            name => rules.any(|rule| rule.name() == name),
        };
        assert!(agreed, "the bytecode says {outcome}, and the model finds {self:?}");
    }

    /// The limit behind a refusal, if no other with the same error was broken too.
    pub fn sole_cause(&self, outcome: &str) -> Option<&'static str> {
        let mut causes = self.broken.iter().filter(|it| it.0.name() == outcome).map(|it| it.1);
        causes.next().filter(|&first| !first.is_empty() && causes.all(|cause| cause == first))
    }
}
