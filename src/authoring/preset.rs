//! The starter policies that earlier releases wrote.

use sha2::{Digest, Sha256};

use crate::policyset::Preset;

/// The SHA-256 of each preset that an earlier release wrote, without its white space.
const RETIRED: [(Preset, &str); 3] = [
    (Preset::Coding, "7e01dd13410ed6b6d9bb0a00130230457a2b90047ce3df113f77656679230e5d"),
    (Preset::Readonly, "d3e2acf3c4ca4fe49ed8332de9fd0f6a99b16cda0d1b248b7d8e99fe31c72384"),
    (Preset::Strict, "f3595736b5b7ab17aee1e14360295328710bca1baf66e57c36465eb7da3c9603"),
];

impl Preset {
    /// The preset of which `policy` is an earlier version, if nobody has edited it.
    pub(crate) fn superseding(policy: &str) -> Option<Self> {
        let bare: String = policy.split_whitespace().collect();
        let hash = format!("{:x}", Sha256::digest(bare));
        RETIRED.into_iter().find(|(_, known)| *known == hash).map(|(preset, _)| preset)
    }
}
