//! Pipelines, fields and calls.

use gotmpl::parse::{CommandNode, Expr, Number, PipeNode};

use super::dependency::Test;
use super::engine::Frame;
use super::functions::{self, Call, CallError};
use super::{Data, DependsOn, Engine, Key, Limit, Value};

const DIGESTS: [&str; 4] = ["sha256sum", "sha1sum", "sha512sum", "adler32sum"];

impl Engine<'_, '_> {
    pub(super) fn evaluate_and_bind(
        &mut self,
        frame: &mut Frame,
        pipe: &PipeNode,
        dot: &Value,
    ) -> Result<Value, Limit> {
        let value = self.evaluate(frame, pipe, dot)?;
        for name in &pipe.decl {
            frame.bind(name, value.clone(), pipe.is_assign);
        }
        Ok(value)
    }

    pub(super) fn evaluate(
        &mut self,
        frame: &mut Frame,
        pipe: &PipeNode,
        dot: &Value,
    ) -> Result<Value, Limit> {
        let skips_first = is_checksum_of_file(pipe);
        let mut value = skips_first.then(|| Value::from(""));
        for command in &pipe.commands[usize::from(skips_first)..] {
            value = Some(self.command(frame, command, dot, value)?);
        }
        Ok(value.unwrap_or_default())
    }

    fn command(
        &mut self,
        frame: &mut Frame,
        command: &CommandNode,
        dot: &Value,
        piped: Option<Value>,
    ) -> Result<Value, Limit> {
        let Some((first, rest)) = command.args.split_first() else {
            return Ok(piped.unwrap_or_default());
        };

        self.meter.spend(command.args.len())?;
        if let Expr::Identifier(_, name) = first
            && matches!(name.as_str(), "and" | "or")
        {
            return self.short_circuit(frame, name == "or", rest, dot, piped);
        }

        let mut arguments = Vec::with_capacity(rest.len() + usize::from(piped.is_some()));
        for argument in rest {
            arguments.push(self.operand(frame, argument, dot, &[])?);
        }

        arguments.extend(piped);
        self.operand(frame, first, dot, &arguments)
    }

    /// `arguments` go to a function, or to a method at the end of a chain.
    fn operand(
        &mut self,
        frame: &mut Frame,
        operand: &Expr,
        dot: &Value,
        arguments: &[Value],
    ) -> Result<Value, Limit> {
        let template = frame.template;
        let literal = |data: Data, length| {
            Value::from(data).placed(Some(template.word_place(operand.pos().offset, length)))
        };

        match operand {
            Expr::Dot(_) => Ok(dot.clone()),
            Expr::Field(_, fields) => self.follow(dot, fields, arguments),
            Expr::Variable(_, name, fields) => match frame.variable(name) {
                Some(value) => self.follow(value, fields, arguments),
                None => Ok(self.failure(name, false)),
            },
            Expr::Chain(_, inner, fields) => {
                let start = self.operand(frame, inner, dot, &[])?;
                self.follow(&start, fields, arguments)
            }
            Expr::Pipe(_, pipe) => self.nested(|engine| engine.evaluate(frame, pipe, dot)),
            Expr::Identifier(_, name) => self.call(frame, name, arguments),
            Expr::String(_, text) => Ok(literal(Data::Str(text.clone()), text.len() + 2)),
            Expr::Bool(_, flag) => Ok(literal(Data::Bool(*flag), if *flag { 4 } else { 5 })),
            Expr::Number(_, Number::Int(number)) => Ok((*number).into()),
            Expr::Number(_, Number::Uint(number)) => Ok((*number as f64).into()),
            Expr::Number(_, Number::Float(number)) => Ok((*number).into()),
            Expr::Nil(_) => Ok(Value::default()),
        }
    }

    fn follow(
        &mut self,
        start: &Value,
        fields: &[Key],
        arguments: &[Value],
    ) -> Result<Value, Limit> {
        self.meter.spend(fields.len())?;
        let mut value = start.clone();
        for (index, field) in fields.iter().enumerate() {
            let arguments = if index + 1 == fields.len() { arguments } else { &[] };
            let next = match &value.data {
                Data::Map(_) if field == "AsMap" => continue,
                Data::Map(_) => value.get(field).unwrap_or_default(),
                // Go lets a chain start at nil, but not pass through it.
                Data::Nil if start.is_nil() => Value::default(),
                Data::Unknown { .. } => value.data.clone().into(),
                Data::Object(object) => {
                    let own = functions::call_method(object, field, arguments);
                    let result = own.or_else(|| {
                        self.environment.call_method(object, field, arguments, &self.meter)
                    });
                    self.meter
                        .spend(result.as_ref().and_then(Value::length).unwrap_or_default() / 16)?;
                    result.unwrap_or_else(|| self.failure(&format!(".{field}"), true))
                }
                _ => self.failure(&format!(".{}", fields.join(".")), false),
            };
            let dependency = next.dependency.or_below(&value.dependency, field);
            value = next.with_dependency(dependency);
        }

        Ok(value)
    }

    /// `and` stops at the first false operand and `or` at the first true one.
    fn short_circuit(
        &mut self,
        frame: &mut Frame,
        stops_at: bool,
        operands: &[Expr],
        dot: &Value,
        piped: Option<Value>,
    ) -> Result<Value, Limit> {
        let mut passed = Vec::with_capacity(operands.len() + 1);
        for operand in operands {
            let value = self.operand(frame, operand, dot, &[])?;
            if value.is_truthy() == stops_at {
                return Ok(value);
            }
            passed.push(value);
        }

        passed.extend(piped);
        let last = passed.last().cloned().unwrap_or_default();
        // A map that is passed on keeps its path, which its fields need.
        if last.is_truthy() == stops_at || (last.is_truthy() && last.as_map().is_some()) {
            return Ok(last);
        }

        Ok(last.with_dependency(Test::of(&passed).into_dependency()))
    }

    fn call(&mut self, frame: &Frame, name: &str, arguments: &[Value]) -> Result<Value, Limit> {
        match (name, arguments) {
            ("include", [name, dot]) => {
                return self.include(name.as_str().unwrap_or_default(), dot);
            }
            ("tpl", [string, dot]) => return self.run_string(string, dot, frame.action_span()),
            ("required", [_, value]) => return Ok(self.required(value)),
            ("fail", _) => {
                self.has_failed = true;
                return Ok(Value::default());
            }
            _ => {}
        }

        let site = frame.template.word_place(frame.position, 1).span;
        match functions::call(name, &Call { arguments, meter: &self.meter, site }) {
            Ok(value) => Ok(value),
            Err(CallError::Limit(limit)) => Err(limit),
            Err(CallError::Unknowable) => Ok(Value::unknown(name, true)),
            Err(CallError::Invalid) => {
                let unknown = arguments.iter().rfind(|argument| argument.is_unknown());
                Ok(unknown.cloned().unwrap_or_else(|| self.failure(name, true)))
            }
        }
    }

    /// Whoever renders for real has to supply a missing value, so it counts as set.
    fn required(&mut self, value: &Value) -> Value {
        let is_missing = !value.is_truthy()
            && (value.is_nil() || value.is_unknown() || value.as_str().is_some());
        match &value.dependency {
            _ if !is_missing => value.clone(),
            DependsOn::Setting(setting) => {
                self.failure(&format!("required .{}", setting.path().join(".")), true)
            }
            _ => self.failure("required", true),
        }
    }
}

/// `include (print $.Template.BasePath "/file") . | sha256sum` only has to change when the file
/// does.
fn is_checksum_of_file(pipe: &PipeNode) -> bool {
    let calls = |command: &CommandNode, names: &[&str]| matches!(command.args.first(), Some(Expr::Identifier(_, name)) if names.contains(&name.as_str()));
    let [first, second, ..] = &pipe.commands[..] else {
        return false;
    };
    calls(second, &DIGESTS)
        && calls(first, &["include"])
        && matches!(first.args.get(1), Some(Expr::Pipe(..)))
}
