//! Decodes meshopt geometry and animation for the viewer's module.

#![no_main]

#[unsafe(no_mangle)]
extern "C" fn serve(request: host::Given) {
    host::reply(host::or_fail(host::geometry::serve_meshopt(*request)));
}
