//! Shell: properties.
