//! The command, run as a user runs it. `fixtures/generate.py` writes the inputs and answers.

mod bad_files;
mod classes;
mod damage;
mod devices;
mod docs;
mod duplicates;
mod families;
mod formats;
mod json_lines;
mod masks;
mod models;
mod new;
mod ops;
mod plots;
mod printing;
mod rig;
mod saving;
mod scores;
mod search;
mod segmentation;
mod shards;
mod streaming;
mod tables;
mod tiff;
mod verify;
