//! Finds two things that naga translates to HLSL, and that FXC compiles only in a loop that it can unroll.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Block, Expression, Function, Handle, Module, SampleLevel, Statement, TypeInner};

/// Fails if `module` stores to a vector or a matrix at a variable index, or takes a derivative in a loop.
pub(super) fn check(module: &Module, info: &ModuleInfo) -> Result<(), String> {
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module.entry_points.iter().enumerate().map(|(at, entry)| (&entry.function, info.get_entry_point(at)));
    // A function comes after all those that it calls.
    let mut derives = Vec::new();
    for (function, info) in helpers.chain(entries) {
        let found = Walk { module, function, info, derives: &derives }.block(&function.body);
        derives.push(found.map_err(|fault| format!("`{}` {fault}", function.name.as_deref().unwrap_or_default()))?);
    }
    Ok(())
}

struct Walk<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    /// Whether each earlier function takes a derivative.
    derives: &'a [bool],
}

impl Walk<'_> {
    /// Returns whether `block` takes a derivative.
    fn block(&self, block: &Block) -> Result<bool, &'static str> {
        block.iter().try_fold(false, |derives, statement| Ok(derives | self.statement(statement)?))
    }

    fn statement(&self, statement: &Statement) -> Result<bool, &'static str> {
        Ok(match statement {
            Statement::Emit(range) => range.clone().any(|handle| {
                matches!(
                    self.function.expressions[handle],
                    Expression::Derivative { .. }
                        | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
                )
            }),
            Statement::Call { function, .. } => self.derives[function.index()],
            Statement::Block(block) => self.block(block)?,
            Statement::If { accept, reject, .. } => self.block(accept)? | self.block(reject)?,
            Statement::Switch { cases, .. } => {
                cases.iter().try_fold(false, |derives, case| self.block(&case.body).map(|own| derives | own))?
            }
            Statement::Loop { body, continuing, .. } if self.block(body)? | self.block(continuing)? => {
                return Err("takes a derivative in a loop");
            }
            Statement::Store { pointer, .. } if self.has_variable_lane(*pointer) => {
                return Err("stores to a vector or a matrix at a variable index");
            }
            _ => false,
        })
    }

    fn has_variable_lane(&self, pointer: Handle<Expression>) -> bool {
        match self.function.expressions[pointer] {
            Expression::AccessIndex { base, .. } => self.has_variable_lane(base),
            Expression::Access { base, .. } => {
                let types = &self.module.types;
                let indexed = self.info[base].ty.inner_with(types).pointer_base_type();
                indexed.is_some_and(|indexed| !matches!(indexed.inner_with(types), TypeInner::Array { .. }))
                    || self.has_variable_lane(base)
            }
            _ => false,
        }
    }
}

#[test]
fn both_faults_are_found() {
    let fault_of = |body: &str| {
        let text = format!(
            "fn slope(x: f32) -> f32 {{ return dpdx(x); }}
             fn f(n: u32) {{ var v: vec4f; var m: mat2x2f; var a: array<vec4f, 4>; {body} }}"
        );
        let module = naga::front::wgsl::parse_str(&text).unwrap();
        let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
        check(&module, &info).err().unwrap_or_default()
    };
    assert_eq!(fault_of("a[n].x = slope(v[n]); v[1] = 1.0;"), "");
    for store in ["v[n] = 1.0;", "m[n].x = 1.0;", "loop { a[0][n] = 1.0; break; }"] {
        assert!(fault_of(store).contains("variable index"), "{store}");
    }
    assert!(fault_of("for (var i = 0u; i < n; i++) { if i > 1u { v.x += slope(v.y); } }").contains("derivative"));
}
