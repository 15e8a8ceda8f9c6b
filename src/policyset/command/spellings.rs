//! What `programs.txt` says of a program's names, subcommands and options.

use std::collections::BTreeMap;
use std::sync::OnceLock;

const PROGRAMS: &str = include_str!("programs.txt");

/// Long options that take a value in nearly every program that has them.
const LIKELY_VALUED: &str = "env environment stage context namespace profile region project target \
    config host app cluster stack tag branch account database workspace message";

/// The kinds of Kubernetes, each with its other names.
const RESOURCES: &str = "pod,pods,po namespace,namespaces,ns deployment,deployments,deploy \
    service,services,svc secret,secrets configmap,configmaps,cm node,nodes,no job,jobs \
    cronjob,cronjobs,cj statefulset,statefulsets,sts daemonset,daemonsets,ds \
    replicaset,replicasets,rs ingress,ingresses,ing persistentvolume,persistentvolumes,pv \
    persistentvolumeclaim,persistentvolumeclaims,pvc serviceaccount,serviceaccounts,sa \
    customresourcedefinition,customresourcedefinitions,crd,crds storageclass,storageclasses,sc \
    horizontalpodautoscaler,horizontalpodautoscalers,hpa networkpolicy,networkpolicies,netpol \
    poddisruptionbudget,poddisruptionbudgets,pdb role,roles rolebinding,rolebindings \
    clusterrole,clusterroles clusterrolebinding,clusterrolebindings event,events,ev";

/// A program or a subcommand.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Scope {
    /// Its usual name, or `*` for any subcommand.
    pub(super) name: &'static str,
    /// The path of the entry that it is short for. That starts beside this one, or after a `/`
    /// at the program.
    pub(super) short_for: Option<&'static str>,
    options: &'static str,
    traits: &'static str,
    /// The lines of its subcommands.
    below: &'static str,
    indent: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Nothing,
    Attached,
    Value,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Declared {
    names: &'static str,
    pub(super) takes: Takes,
    /// The options that it is short for, with `+` between them.
    pub(super) short_for: Option<&'static str>,
    /// With it, the program does not run its script or its default subcommand.
    pub(super) diverts: bool,
}

fn split_short_for(item: &'static str) -> (&'static str, Option<&'static str>) {
    item.split_once('>').map_or((item, None), |(own, longer)| (own, Some(longer)))
}

/// Each name on the outermost lines of `text`, with what it names.
fn scopes(mut text: &'static str, indent: usize) -> impl Iterator<Item = (&'static str, Scope)> {
    let lines = std::iter::from_fn(move || {
        let (line, rest) = text.split_once('\n')?;
        let is_deeper = |line: &&str| line.as_bytes().get(indent) == Some(&b' ');
        let length = rest.split_inclusive('\n').take_while(is_deeper).map(str::len).sum();
        let below;
        (below, text) = rest.split_at(length);
        Some((line, below))
    });
    lines.filter(|(line, _)| !line.starts_with('#')).flat_map(move |(line, below)| {
        let mut fields = line.split('|');
        let [items, options, traits] = [(); 3].map(|()| fields.next().unwrap_or(""));
        items.split_ascii_whitespace().flat_map(move |item| {
            let (names, short_for) = split_short_for(item);
            let name = names.split(',').next().unwrap_or(names);
            let scope = Scope { name, short_for, options, traits, below, indent };
            names.split(',').map(move |name| (name, scope))
        })
    })
}

/// The program with exactly this name.
pub(super) fn program(name: &str) -> Option<Scope> {
    static INDEX: OnceLock<BTreeMap<&str, Scope>> = OnceLock::new();
    INDEX.get_or_init(|| scopes(PROGRAMS, 0).collect()).get(name).copied()
}

/// Also finds `python3.12` and `git.exe`.
pub(super) fn any_build_of(name: &str) -> Option<Scope> {
    let is_suffix = |end: &str| end == "exe" || end.parse::<u8>().is_ok();
    match name.rsplit_once('.') {
        Some((plain, end)) if is_suffix(end) => program(plain),
        _ => program(name),
    }
}

pub(super) fn likely_takes_value(long: &str) -> bool {
    LIKELY_VALUED.split(' ').any(|name| name == long)
}

/// The usual name of a kind of Kubernetes resource.
pub(super) fn resource(kind: &str) -> Option<&'static str> {
    let name = kind.split('.').next()?;
    let has_it = |names: &&str| names.split(',').any(|known| known.eq_ignore_ascii_case(name));
    RESOURCES.split(' ').find(has_it)?.split(',').next()
}

impl Scope {
    pub(super) fn has_subcommands(&self) -> bool {
        !self.below.is_empty()
    }

    pub(super) fn subcommand(&self, name: &str) -> Option<Self> {
        let mut all = scopes(self.below, self.indent + 2);
        all.find(|(known, _)| *known == name).map(|(_, scope)| scope)
    }

    /// The subcommand that `typed` is a slip for. Short names lie too close together to tell.
    pub(super) fn subcommand_like(&self, typed: &str) -> Option<&'static str> {
        let is_near = |known: &&str| match typed.strip_suffix(":*") {
            Some(before_claudes_suffix) => before_claudes_suffix == *known,
            None if typed.contains(['*', '?']) => false,
            None => known.len().min(typed.len()) > 3 && strsim::osa_distance(known, typed) == 1,
        };
        scopes(self.below, self.indent + 2).map(|(known, _)| known).find(is_near)
    }

    /// `name` has no dashes.
    pub(super) fn option(&self, name: &str) -> Option<Declared> {
        let mut all = self.options.split_ascii_whitespace().map(Declared::parse);
        all.find(|declared| declared.names().any(|known| known == name))
    }

    pub(super) fn has(&self, wanted: &str) -> bool {
        self.traits.split_ascii_whitespace().any(|known| known == wanted)
    }

    /// The value of a trait such as `default=install`.
    pub(super) fn value(&self, wanted: &str) -> Option<&'static str> {
        let mut all = self.traits.split_ascii_whitespace();
        all.find_map(|known| known.strip_prefix(wanted)?.strip_prefix('='))
    }
}

impl Declared {
    fn parse(item: &'static str) -> Self {
        let (item, short_for) = split_short_for(item);
        let names = item.trim_end_matches(['=', '?', '!']);
        let takes = match item.as_bytes().get(names.len()) {
            Some(b'=') => Takes::Value,
            Some(b'?') => Takes::Attached,
            _ => Takes::Nothing,
        };
        Self { names, takes, short_for, diverts: item.ends_with('!') }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(',')
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const TRAITS: &str = "words paths abbreviates own free script modules launcher module targets toolchain \
        packages refspecs resources elevates variables implied default named also + :";

    fn check(parent: &Scope, root: Option<&Scope>, indent: usize) {
        let mut names = BTreeSet::new();
        for (name, scope) in scopes(parent.below, indent) {
            assert!(names.insert(name), "{} {name} is listed twice", parent.name);
            let mut options = BTreeSet::new();
            for item in scope.options.split_whitespace().map(Declared::parse) {
                assert!(item.names().all(|it| options.insert(it)), "{name}: {item:?} again");
                let mut longer = item.short_for.iter().flat_map(|it| it.split('+'));
                assert!(longer.all(|it| scope.option(it).is_some()), "{name}: {item:?}");
            }
            for word in scope.traits.split_whitespace() {
                let key = word.split('=').next().unwrap();
                assert!(TRAITS.split(' ').any(|known| known == key), "{name}: {word}");
            }
            if let Some(path) = scope.short_for {
                let mut steps = path.trim_start_matches('/').split('/');
                let start = match root {
                    None => program(steps.next().unwrap()).unwrap(),
                    Some(root) if path.starts_with('/') => *root,
                    Some(_) => *parent,
                };
                let step = |at: Scope, name| at.subcommand(name).or(at.subcommand("*"));
                assert!(steps.try_fold(start, step).is_some(), "{name}>{path}");
            }
            check(&scope, root.or(Some(&scope)), indent + 2);
        }
    }

    #[test]
    fn every_name_is_listed_once_and_every_reference_leads_somewhere() {
        check(&Scope { below: PROGRAMS, ..Scope::default() }, None, 0);
    }
}
