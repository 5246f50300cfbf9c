mod inputs;
mod kit;
mod model;
mod repo;
mod syntax;
