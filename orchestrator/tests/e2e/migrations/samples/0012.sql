-- SHA-384 of its migration: 58ef18d68c3c2a16c4c8b0bfd660be242880d4d37f0707a065640b3227a8994d02d0d0339e4a8eddeb43a0451db271a1
-- The ingested file, as if it had been given the digest of its first line.

update imported_files set opening = encode(sha256(convert_to(path, 'UTF8')), 'hex');
