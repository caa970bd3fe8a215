//! The summary of a data file, and of the file that a model was fitted to.

use kdict_io::{Column, ColumnKind, Dataset, Layout, PixelOrder};
use serde_json::json;

use super::Summary;
use crate::reading::Reading;
use crate::terminal::some_of;

impl Summary {
    pub fn of_file(file: &Dataset) -> Self {
        let mut summary = Self::default();
        let classes = file.labels.as_ref().map_or(&[][..], |labels| labels.names());
        let classes = file.targets.is_none().then_some(classes);
        summary.data(file.report.samples, &file.layout, classes, Some(Reading::of(file)));
        let describe = |column: &Column| {
            let categories = match &column.kind {
                Some(ColumnKind::Category(categories)) => Some(categories.names()),
                _ => None,
            };
            json!({
                "number": column.number,
                "name": column.name,
                "read_as": column.read_as(),
                "missing": column.distinct.map(|_| column.missing),
                "distinct": column.distinct,
                "categories": categories,
            })
        };
        summary.field("columns", Vec::from_iter(file.report.columns.iter().map(describe)));
        summary
    }

    /// `classes` is `None` in regression. Only a model that this command fitted has a `reading`.
    pub(super) fn data(
        &mut self,
        samples: usize,
        layout: &Layout,
        classes: Option<&[String]>,
        reading: Option<Reading>,
    ) {
        let features = match (layout.image, layout.feature_names()) {
            (Some(image), _) => format!(", as {image} images"),
            (None, Some(names)) => format!(": {}", some_of(&names)),
            (None, None) => String::new(),
        };
        self.line("samples", samples);
        self.line("features", format_args!("{}{features}", layout.features));
        let ignored = || layout.ignored_names().into_iter().map(str::to_owned).collect();
        let mut left_out = reading.as_ref().map_or_else(ignored, Reading::passed_columns);
        if let Some(reading) = reading {
            reading.outline.iter().for_each(|outline| self.line("read", outline));
            if layout.image.is_none() {
                self.line("columns", reading.counts());
            }
            self.field("read", reading);
        }
        let label = layout.label_name();
        match classes {
            None => label.iter().for_each(|name| self.line("target", name)),
            Some([]) => left_out.extend(label.map(str::to_owned)),
            Some(classes) => {
                let source = label.map(|name| format!(" in \"{name}\"")).unwrap_or_default();
                let count = classes.len();
                self.line("classes", format_args!("{count}{source}: {}", some_of(classes)));
                self.field("classes", classes);
            }
        }
        if !left_out.is_empty() {
            self.line("left out", some_of(&left_out));
        }
        self.field("samples", samples);
        self.field("features", layout.features);
        self.field("feature_names", layout.feature_names());
        self.field("label_name", label);
        let column_major = layout.order == PixelOrder::ColumnMajor;
        let image = layout.image.map(
            |it| json!({"height": it.height, "width": it.width, "column_major": column_major}),
        );
        self.field("image", image);
    }
}
