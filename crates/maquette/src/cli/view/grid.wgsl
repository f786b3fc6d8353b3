// A grid in the plane z = 0 of a space whose unit is one cell. It is drawn only where no surface has been.

struct Grid {
    grid_from_camera: mat4x4f,
    // Half the picture's extent, then whether the camera has perspective, then the radius at which the grid has faded.
    lens: vec4f,
    // The model's centre, then where the world's origin is.
    places: vec4f,
    // The linear colours of the axes along x and y.
    along_x: vec4f,
    along_y: vec4f,
}

@group(0) @binding(0) var<uniform> grid: Grid;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) on_screen: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4f(corner, 0.0, 1.0), corner);
}

// The coverage of lines at whole numbers, which fade before they are too close to tell apart.
fn lines(place: vec2f, pixel: vec2f) -> f32 {
    let cover = saturate(1.0 - abs(place - round(place)) / pixel) * saturate(2.0 - 8.0 * pixel);
    return max(cover.x, cover.y);
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4f {
    let aside = in.on_screen * grid.lens.xy;
    let origin = (grid.grid_from_camera * vec4f(aside * (1.0 - grid.lens.z), 0.0, 1.0)).xyz;
    let ray = (grid.grid_from_camera * vec4f(aside * grid.lens.z, -1.0, 0.0)).xyz;
    let distance = -origin.z / select(ray.z, 1e-20, abs(ray.z) < 1e-20);
    let place = clamp(origin.xy + ray.xy * distance, vec2f(-1e6), vec2f(1e6));
    let pixel = max(fwidth(place), vec2f(1e-12));

    let grey = max(0.4 * lines(place, pixel), 0.8 * lines(place / 10.0, pixel / 10.0));
    let on_axis = saturate(1.5 - abs(place - grid.places.zw) / pixel);
    var color = vec4f(vec3f(0.2), 1.0) * grey;
    color = mix(color, grid.along_x, on_axis.y);
    color = mix(color, grid.along_y, on_axis.x);
    let fade = 1.0 - smoothstep(0.4, 1.0, length(place - grid.places.xy) / grid.lens.w);
    return color * fade * f32(distance > 0.0 || grid.lens.z == 0.0);
}
