//! The options that choose a pose.
