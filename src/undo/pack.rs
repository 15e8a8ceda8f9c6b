//! Many small contents in one file, which costs one sync where each would cost its own.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use blake3::Hash;

use super::entry::Content;
use super::store::{self, Area, Store};
use crate::system::files;

/// The hash and size of one content.
const ROW_BYTES: usize = 36;
const COUNT_BYTES: usize = 4;

/// A content and its offset.
pub(super) type Row = (Content, u64);

/// What `content` adds to a pack.
pub(super) fn cost(content: Content) -> u64 {
    content.size + ROW_BYTES as u64
}

/// The name comes from the index, so two hooks that pack the same contents make one file.
pub(super) fn write(store: &Store, mut contents: Vec<(Content, Vec<u8>)>) -> io::Result<()> {
    contents.sort_unstable_by_key(|(content, _)| *content.hash.as_bytes());
    let number = |count: usize| u32::try_from(count).map_err(io::Error::other);
    let mut index = number(contents.len())?.to_le_bytes().to_vec();
    for (content, bytes) in &contents {
        index.extend(content.hash.as_bytes());
        index.extend(number(bytes.len())?.to_le_bytes());
    }
    let file = store.stage()?;
    let mut writer = BufWriter::with_capacity(256 << 10, file.as_file());
    writer.write_all(&index)?;
    for (_, bytes) in &contents {
        writer.write_all(bytes)?;
    }
    writer.flush()?;
    drop(writer);
    store::publish(file, &store.dir(Area::Packs).join(blake3::hash(&index).to_hex().as_str()))
}

/// The contents that the pack holds in full. Of a cut one, these are the first few.
pub(super) fn rows(path: &Path) -> io::Result<Vec<Row>> {
    let mut file = files::open(path)?;
    let (length, mut count) = (file.metadata()?.len(), [0; COUNT_BYTES]);
    if length < COUNT_BYTES as u64 {
        return Ok(Vec::new());
    }
    file.read_exact(&mut count)?;
    let index_bytes = u64::from(u32::from_le_bytes(count)) * ROW_BYTES as u64;
    if COUNT_BYTES as u64 + index_bytes > length {
        return Ok(Vec::new());
    }
    let mut index = vec![0; index_bytes as usize];
    file.read_exact(&mut index)?;
    let (mut rows, mut offset) = (Vec::new(), COUNT_BYTES as u64 + index_bytes);
    for [hash @ .., a, b, c, d] in index.as_chunks::<ROW_BYTES>().0 {
        let size = u32::from_le_bytes([*a, *b, *c, *d]).into();
        if offset + size > length {
            break;
        }
        rows.push((Content { hash: Hash::from_bytes(*hash), size }, offset));
        offset += size;
    }
    Ok(rows)
}
