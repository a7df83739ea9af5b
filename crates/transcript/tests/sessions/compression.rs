//! gzip and zstd, whole and cut.

use std::io::{self, ErrorKind, Read};

use flate2::{Compression, read::GzEncoder};
use muster_transcript::decompress;
use proptest::prelude::*;

use crate::{
    damage::{edited, edits, seeded},
    *,
};

pub fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(plain, Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

pub fn zstd(plain: &[u8]) -> Vec<u8> {
    zstd::encode_all(plain, 1).unwrap()
}

/// The plain bytes, and whether they were cut.
fn unpack(packed: &[u8]) -> (Vec<u8>, bool) {
    let (mut plain, mut bytes) = (decompress(packed).unwrap(), Vec::new());
    plain.read_to_end(&mut bytes).unwrap();
    (bytes, plain.is_cut())
}

#[test]
fn every_member_of_a_stream_is_read() {
    for pack in [gzip, zstd, <[u8]>::to_vec] {
        let packed = [pack(b"one "), pack(b"two")].concat();
        assert_eq!(unpack(&packed), (b"one two".to_vec(), false));
    }
    assert_eq!(unpack(b""), (Vec::new(), false));
}

#[test]
fn a_cut_stream_keeps_what_came_before_the_cut() {
    let log: String = (0..10_000).map(|number| prompt(&number.to_string())).collect();
    for pack in [gzip, zstd] {
        let packed = pack(log.as_bytes());
        let (plain, is_cut) = unpack(&packed[..packed.len() * 3 / 4]);
        assert!(is_cut && log.as_bytes().starts_with(&plain) && plain.len() > log.len() / 3);

        let (plain, is_cut) = unpack(&[&packed[..], &[0; 512]].concat());
        assert!(is_cut && plain == log.as_bytes());
    }
}

#[test]
fn a_failing_disk_is_not_taken_for_a_cut() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(ErrorKind::PermissionDenied.into())
        }
    }
    for pack in [gzip, zstd, <[u8]>::to_vec] {
        let packed = pack(OPENCLAW.as_bytes());
        let mut plain = decompress(packed[..100].chain(Failing)).unwrap();
        let error = io::copy(&mut plain, &mut io::sink()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_mutation_of_a_stream_is_an_error_or_a_panic(edits in edits()) {
        for pack in [gzip, zstd] {
            let packed = edited(&pack(OPENCLAW.as_bytes()), edits.clone());
            let result = read(decompress(&packed[..]).unwrap());
            prop_assert!(!matches!(result, Err(muster_transcript::ReadError::Io(_))));
        }
    }
}
