//! The one normalisation for comparing, showing and blessing. Texts flow through in blocks, and are never held whole.

const BOM: &[u8] = "\u{feff}".as_bytes();
/// A longer line is split between blocks.
const LONGEST_LINE: usize = 8 << 20;

/// The text without a leading BOM and with LF for each CRLF, in blocks of whole lines.
pub fn normalised(chunks: impl Iterator<Item = Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    whole_lines(chunks).enumerate().map(|(position, mut block)| {
        if position == 0 && block.starts_with(BOM) {
            block.drain(..BOM.len());
        }
        replace_crlf(block, b"\n")
    })
}

/// What a file must hold to be normalised into this text. A program that prints CR CR LF, or two BOMs, still has one
/// of them after normalisation.
pub fn stored(blocks: impl Iterator<Item = Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    whole_lines(blocks).enumerate().map(|(position, block)| {
        let block = replace_crlf(block, b"\r\r\n");
        if position == 0 && block.starts_with(BOM) { [BOM, &block].concat() } else { block }
    })
}

fn replace_crlf(block: Vec<u8>, ending: &[u8]) -> Vec<u8> {
    if !block.contains(&b'\r') {
        return block;
    }
    let mut replaced = Vec::with_capacity(block.len());
    for line in block.split_inclusive(|&byte| byte == b'\n') {
        let content = line.strip_suffix(b"\r\n");
        replaced.extend_from_slice(content.unwrap_or(line));
        replaced.extend_from_slice(content.map_or(&[], |_| ending));
    }
    replaced
}

fn whole_lines(chunks: impl Iterator<Item = Vec<u8>>) -> impl Iterator<Item = Vec<u8>> {
    let mut chunks = chunks.fuse();
    let mut pending = Vec::new();
    std::iter::from_fn(move || {
        for chunk in chunks.by_ref() {
            let line_end = chunk.iter().rposition(|&byte| byte == b'\n').map(|last| pending.len() + last + 1);
            pending.extend_from_slice(&chunk);
            // The last byte of a split line stays, since it may be the CR of a CRLF.
            if let Some(end) = line_end.or((pending.len() > LONGEST_LINE).then(|| pending.len() - 1)) {
                let rest = pending.split_off(end);
                return Some(std::mem::replace(&mut pending, rest));
            }
        }
        Some(std::mem::take(&mut pending)).filter(|rest| !rest.is_empty())
    })
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn pieces(text: &[u8], size: usize) -> impl Iterator<Item = Vec<u8>> {
        text.chunks(size).map(<[u8]>::to_vec)
    }

    fn normal(text: &[u8], size: usize) -> Vec<u8> {
        normalised(pieces(text, size)).collect::<Vec<_>>().concat()
    }

    #[test]
    fn only_crlf_and_a_leading_bom_go_wherever_chunks_end() {
        for size in 1..20 {
            assert_eq!(
                normal("\u{feff}a\r\n\u{feff}b\rc\n\r\nd\r".as_bytes(), size),
                "a\n\u{feff}b\rc\n\nd\r".as_bytes()
            );
        }
    }

    #[test]
    fn a_split_line_keeps_its_crlf_whole() {
        let line = vec![b'x'; LONGEST_LINE];
        assert!(normal(&[&line, &b"\r\n"[..]].concat(), LONGEST_LINE + 1) == [&line, &b"\n"[..]].concat());
    }

    #[test]
    fn every_blessed_output_equals_its_reference() {
        let parts: [&[u8]; 5] = [b"\r", b"\n", BOM, b"\xff", b""];
        for choice in 0..5_usize.pow(5) {
            let output: Vec<u8> = (0..5).flat_map(|place| parts[choice / 5_usize.pow(place) % 5]).copied().collect();
            let reference: Vec<u8> = stored(normalised(pieces(&output, 2))).flatten().collect();
            assert_eq!(normal(&reference, 3), normal(&output, 1), "{output:?}");
        }
    }
}
