//! CSV of a state, of the readouts over time, and of sampled points.

use core::fmt::NumBuffer;

use anyhow::Result;

use super::OutputFile;
use crate::progress::Progress;
use crate::scenes::{RowKey, StateTable};
use crate::simulation::Simulation;

/// Writes CSV. Every cell is a number or a plain identifier, so none needs quoting.
pub struct CsvWriter {
    writer: csv::Writer<OutputFile>,
    /// The row being built. Writing whole records takes the `csv` crate's fast path.
    row: csv::ByteRecord,
    column_count: usize,
}

impl CsvWriter {
    pub fn new(output: OutputFile, header: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Self> {
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Never).buffer_capacity(1 << 16).from_writer(output);
        let header = csv::ByteRecord::from_iter(header);
        writer.write_byte_record(&header).map_err(unwrap_io_error)?;
        Ok(Self { writer, row: csv::ByteRecord::new(), column_count: header.len() })
    }

    /// Appends `numbers` at full precision and ends the row. `None` is an empty cell.
    #[inline]
    pub fn write_numbers(&mut self, numbers: impl IntoIterator<Item = Option<f64>>) -> Result<()> {
        let mut digits = zmij::Buffer::new();
        for number in numbers {
            self.row.push_field(number.map_or("", |number| digits.format(number)).as_bytes());
        }
        self.writer.write_byte_record(&self.row).map_err(unwrap_io_error)?;
        self.row.clear();
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}

/// Extracts the I/O error from a CSV error, so that a closed pipe can be distinguished from other failures.
fn unwrap_io_error(error: csv::Error) -> anyhow::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => anyhow::anyhow!("{other:?}"),
    }
}

impl StateTable for CsvWriter {
    fn write_row(&mut self, key: RowKey, values: &[f64]) -> Result<()> {
        match key {
            RowKey::Id(id) => self.row.push_field(id.format_into(&mut NumBuffer::new()).as_bytes()),
            RowKey::Name(name) => self.row.push_field(name.as_bytes()),
        }
        self.write_numbers(values.iter().copied().chain(std::iter::repeat(0.0)).take(self.column_count - 1).map(Some))
    }
}

pub fn write_state(simulation: &Simulation, output: OutputFile, progress: Progress) -> Result<()> {
    struct ReportingTable<'a> {
        table: CsvWriter,
        progress: Progress<'a>,
        written_row_count: usize,
        total_row_count: usize,
    }
    impl StateTable for ReportingTable<'_> {
        fn write_row(&mut self, key: RowKey, values: &[f64]) -> Result<()> {
            self.written_row_count += 1;
            if self.written_row_count.is_multiple_of(1 << 14) {
                self.progress.report(self.written_row_count, self.total_row_count)?;
            }
            self.table.write_row(key, values)
        }
    }
    let (table, total_row_count) =
        (CsvWriter::new(output, (simulation.start.scene.columns)())?, simulation.scene.row_count(&simulation.params));
    let mut reporting = ReportingTable { table, progress, written_row_count: 0, total_row_count };
    simulation.scene.write_state(&simulation.params, &mut reporting)?;
    reporting.table.finish()
}

/// Writes the readouts as CSV, with one row for the start and one for each step. The columns are the readouts that
/// exist at the start.
pub struct TraceWriter {
    table: CsvWriter,
    names: Vec<String>,
}

impl TraceWriter {
    pub fn new(simulation: &Simulation, output: OutputFile) -> Result<Self> {
        let names: Vec<_> = simulation.compute_readouts().into_iter().map(|readout| readout.name).collect();
        let columns = ["", "_theory", "_difference"]
            .into_iter()
            .flat_map(|suffix| names.iter().map(move |name| format!("{name}{suffix}")));
        let mut trace = Self { table: CsvWriter::new(output, ["time".into()].into_iter().chain(columns))?, names };
        trace.record(simulation).map(|()| trace)
    }

    pub fn record(&mut self, simulation: &Simulation) -> Result<()> {
        let readouts = simulation.compute_readouts();
        let cells: Vec<_> = (self.names.iter().map(|name| readouts.iter().find(|readout| readout.name == *name)))
            .map(|readout| {
                readout.map_or([None; 3], |readout| [readout.value, readout.theory, readout.get_difference()])
            })
            .collect();
        let columns = (0..3).flat_map(|part| cells.iter().map(move |cell| cell[part]));
        self.table.write_numbers([Some(simulation.time())].into_iter().chain(columns))
    }

    pub fn finish(self) -> Result<()> {
        self.table.finish()
    }
}
