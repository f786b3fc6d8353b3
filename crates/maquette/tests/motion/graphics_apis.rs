//! The constants are those of `gl.h` and `dxgiformat.h`.

use maquette::*;

fn skinned_layout() -> VertexLayout {
    VertexLayout::default()
        .with_buffer([(Attribute::Normal, Format::float(3)), (Attribute::Position, Format::float(3))])
        .with_buffer([
            (Attribute::TexCoord(1), Format::normalized(Component::I16, 2)),
            (Attribute::Joints(0), Format::new(Component::U16, 4)),
            (Attribute::Weights(0), Format::normalized(Component::U8, 4)),
        ])
}

#[test]
fn one_layout_in_three_apis() {
    let buffers = skinned_layout().to_webgpu(Attribute::usual_location).unwrap();
    let found: Vec<_> =
        buffers[1].attributes.iter().map(|a| (&*a.format, a.offset, a.shader_location, a.integer)).collect();
    assert_eq!(found, [("snorm16x2", 0, 7, false), ("uint16x4", 4, 5, true), ("unorm8x4", 12, 6, false)]);
    assert_eq!([buffers[0].array_stride, buffers[1].array_stride], [24, 16]);

    let wanted = |attribute: &Attribute| attribute.usual_location().filter(|&location| location != 1 && location != 7);
    let found = skinned_layout().to_opengl(wanted).unwrap();
    let found: Vec<_> = found
        .iter()
        .map(|a| (a.index, a.size, a.data_type, a.normalized, a.integer, a.relative_offset, a.binding, a.stride))
        .collect();
    assert_eq!(
        found,
        [
            (0, 3, 0x1406, false, false, 12, 0, 24),
            (5, 4, 0x1403, false, true, 4, 1, 16),
            (6, 4, 0x1401, true, false, 12, 1, 16)
        ]
    );

    let found = skinned_layout().to_direct3d().unwrap();
    let found: Vec<_> = found
        .iter()
        .map(|e| (&*e.semantic_name, e.semantic_index, e.format, e.input_slot, e.aligned_byte_offset))
        .collect();
    let expected = [
        ("NORMAL", 0, 6, 0, 0),
        ("POSITION", 0, 6, 0, 12),
        ("TEXCOORD", 1, 37, 1, 0),
        ("BLENDINDICES", 0, 12, 1, 4),
        ("BLENDWEIGHT", 0, 28, 1, 12),
    ];
    assert_eq!(found, expected);
}

#[test]
fn three_small_numbers_are_widened_for_all_but_opengl() {
    let colors = Stream::packed(vec![1, 2, 3, 4, 5, 6].into(), Format::normalized(Component::U8, 3));
    let vertices = Vertices::new()
        .with(Attribute::Position, Stream::from_floats(vec![[0.0; 3]; 2]))
        .with(Attribute::Color(0), colors);
    assert_eq!(vertices.layout().unfetchable_by(GraphicsApi::OpenGl), []);
    let [needed] = &vertices.layout().unfetchable_by(GraphicsApi::Direct3d)[..] else { panic!("expected one") };
    assert_eq!(
        (&needed.attribute, needed.reason, needed.format),
        (&Attribute::Color(0), Repack::Format, Format::normalized(Component::U8, 4))
    );
    assert_eq!(vertices.layout().to_direct3d().unwrap_err().place(), Some("COLOR_0"));

    for api in [GraphicsApi::Direct3d, GraphicsApi::WebGpu] {
        let (layout, buffers) = vertices.fetchable_by(api).unwrap().layout_and_buffers();
        assert_eq!((layout.unfetchable_by(api), &*buffers[1]), (vec![], &[1, 2, 3, 255, 4, 5, 6, 255][..]));
        assert_eq!(buffers[0].allocation_id(), vertices.layout_and_buffers().1[0].allocation_id());
    }
}

#[test]
fn every_dxgi_format_has_the_number_that_windows_gives_it() {
    // From `Win32::Graphics::Dxgi::Common` of the `windows` crate 0.62, for one to four numbers. Zero is none.
    for (component, normalized, expected) in [
        (Component::F32, false, [41, 16, 6, 2]),
        (Component::U32, false, [42, 17, 7, 3]),
        (Component::U16, true, [56, 35, 0, 11]),
        (Component::U16, false, [57, 36, 0, 12]),
        (Component::I16, true, [58, 37, 0, 13]),
        (Component::I16, false, [59, 38, 0, 14]),
        (Component::U8, true, [61, 49, 0, 28]),
        (Component::U8, false, [62, 50, 0, 30]),
        (Component::I8, true, [63, 51, 0, 31]),
        (Component::I8, false, [64, 52, 0, 32]),
    ] {
        let found = [1, 2, 3, 4].map(|width| {
            let format = if normalized { Format::normalized(component, width) } else { Format::new(component, width) };
            let layout = VertexLayout::default().with_buffer([(Attribute::Color(0), format)]);
            layout.to_direct3d().map_or(0, |elements| elements[0].format)
        });
        assert_eq!(found, expected, "{component:?}, normalized: {normalized}");
    }
}
