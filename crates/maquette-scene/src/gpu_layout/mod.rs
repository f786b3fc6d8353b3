//! Upload plans, and vertex layouts for each graphics API.

pub(crate) mod graphics_apis;
pub(crate) mod upload_plan;
