//! What a policy enforces, apart from how it is laid out.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::words::Keyword;
use super::{DataBoundaries, Policy, Rule, Section};

impl Policy {
    /// Equal for two policies that differ only in layout, prose, front matter and reasons. Another
    /// build of weave may give another value.
    pub(crate) fn meaning(&self) -> u64 {
        // Every field is named, so that a new one cannot be forgotten.
        let Self {
            filesystem,
            network,
            capabilities,
            commands,
            data: DataBoundaries { egress_allow, egress_deny, redact },
            limits,
            downstream,
            on_violation,
            severity_threshold,
            unresolved,
            classify,
            extends,
            protected_branches,
            auto_approve,
            undo,
            checks,
            notes,
            foreign,
            version: _,
            agent: _,
            name: _,
            description: _,
            statements: _,
            sections: _,
            stated: _,
            unfenced: _,
            extensions: _,
            raw: _,
            diagnostics: _,
        } = self;
        let mut hasher = DefaultHasher::new();
        hash_section(filesystem, &mut hasher);
        hash_section(network, &mut hasher);
        hash_section(capabilities, &mut hasher);
        hash_section(commands, &mut hasher);
        for (limit, most) in limits {
            (limit.key(), most.value.to_bits()).hash(&mut hasher);
        }
        // Their JSON has no positions.
        let data = (egress_allow, egress_deny, redact, classify);
        let rest = (downstream, on_violation, severity_threshold, unresolved, foreign);
        let shared = (extends, protected_branches, auto_approve, undo);
        serde_json::json!([data, rest, shared]).hash(&mut hasher);
        for check in checks {
            serde_json::json!([check.moment, check, check.timeout]).hash(&mut hasher);
        }
        serde_json::json!(notes).hash(&mut hasher);
        self.errors().count().hash(&mut hasher);
        hasher.finish()
    }

    /// Whether a Markdown formatter leaves the meaning as it is.
    pub(crate) fn survives_formatting(&self) -> bool {
        self.unfenced.is_none() && self.errors().next().is_none()
    }
}

fn hash_section<T: Hash>(section: &Option<Section<T>>, hasher: &mut DefaultHasher) {
    section.is_some().hash(hasher);
    let Some(Section { rules, default, broken, defers: _, at: _ }) = section else { return };
    (rules.len(), default.map(|default| default.value), broken).hash(hasher);
    for Rule { decision, subject, except, when, reason: _, at: _ } in rules {
        (decision, subject, except, when.map(Keyword::word)).hash(hasher);
    }
}
