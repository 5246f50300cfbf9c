//! Every test here drives the real binary over a scratch project.

mod support;

mod action;
mod ci;
mod code;
mod compose;
mod devcontainer;
mod diff;
mod docker_run;
mod dockerfile;
mod docs;
mod fix;
mod grants;
mod helm;
mod infrastructure;
mod inspect;
mod kit;
mod knowledge;
mod kubernetes;
mod kustomize;
mod layers;
mod mcp;
mod named_files;
mod policy;
mod properties;
mod recipes;
mod released;
mod reports;
mod roles;
mod routes;
mod rules;
mod scan;
mod server;
mod shell;
mod snapshots;
mod values;
