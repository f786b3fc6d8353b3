//! Takes the place of the maths functions in Rust's runtime with JavaScript's, which need no download.

macro_rules! from_javascript {
    ($($single:ident, $double:ident = $import:literal($($argument:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $single($($argument: f32),*) -> f32 {
            $double($($argument.into()),*) as f32
        }

        #[unsafe(no_mangle)]
        extern "C" fn $double($($argument: f64),*) -> f64 {
            #[link(wasm_import_module = "maths")]
            unsafe extern "C" {
                #[link_name = $import]
                safe fn import($($argument: f64),*) -> f64;
            }
            import($($argument),*)
        }
    )*};
}

from_javascript! {
    sinf, sin = "js_sin"(x);
    cosf, cos = "js_cos"(x);
    tanf, tan = "js_tan"(x);
    acosf, acos = "js_acos"(x);
    atanf, atan = "js_atan"(x);
    atan2f, atan2 = "js_atan2"(y, x);
    expf, exp = "js_exp"(x);
    logf, log = "js_log"(x);
    log2f, log2 = "js_log2"(x);
    powf, pow = "js_pow"(x, y);
}
