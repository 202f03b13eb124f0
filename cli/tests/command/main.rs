//! The command, run as a user runs it. `fixtures/generate.py` writes the inputs and answers.

mod bad_files;
mod classes;
mod damage;
mod devices;
mod duplicates;
mod families;
mod formats;
mod masks;
mod models;
mod new;
mod ops;
mod plots;
mod printing;
mod rig;
mod saving;
mod search;
mod streaming;
mod tables;
mod verify;
