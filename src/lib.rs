mod inputs;
mod model;
mod repo;
mod syntax;
