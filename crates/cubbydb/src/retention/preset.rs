//! The tables of rules that CubbyDB comes with.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::{Period, Rule};
use crate::error::{Error, Quoted, Result};

/// A table of rules for the host's namespaces, which a [`Retention`](super::Retention) starts from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// Sessions and their taint, lineage, audit entries, job runs, notifications and configurations.
    #[default]
    Default,
    /// The same, fitted to what Triggerfish's releases store. It keeps their job definitions.
    Triggerfish,
    /// No rows: only the host's own rules remove anything.
    None,
}

impl Preset {
    /// Each namespace's rule.
    pub fn rules(self) -> BTreeMap<&'static str, Rule> {
        let days = |days| Rule::new().max_age(Period::days(days));
        let mut rules = BTreeMap::new();
        if self != Self::None {
            rules.extend([
                ("sessions", days(30)),
                ("taint", Rule::new().follows("sessions")),
                ("lineage", days(90)),
                ("audit", Rule::new().max_age(Period::years(1))),
                ("cron", days(30)),
                ("notifications", days(7).from("deliveredAt")),
                ("exec", days(30)),
                ("skills", Rule::forever()),
                ("config", Rule::new().keep_newest(10).by_version()),
            ]);
        }
        if self == Self::Triggerfish {
            let index = || Rule::new().follows_by_value("lineage");
            rules.extend([
                ("sessions", days(30).from("createdAt")),
                ("conv", days(30).from("timestamp")),
                ("cron", Rule::forever()),
                ("cron-history", days(30).from("executedAt")),
                ("lineage", days(90).from("origin.accessed_at")),
                ("lineage-fwd", index()),
                ("lineage-hash", index()),
                ("lineage-session", index()),
            ]);
        }
        rules
    }

    fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Triggerfish => "triggerfish",
            Self::None => "none",
        }
    }
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let presets = [Self::Default, Self::Triggerfish, Self::None];
        presets.into_iter().find(|preset| preset.name() == text).ok_or_else(|| {
            let error = Error::config(format!("unknown retention preset {}", Quoted(text)));
            error.with_suggestion("use default, triggerfish or none")
        })
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
