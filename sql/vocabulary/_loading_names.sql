-- summary: Which spans are the input pipeline.
-- param: loader_pattern VARCHAR A regular expression for spans that load data. By default PyTorch's
--   DataLoader, tf.data, labels such as `data_load`, and labels or functions such as `get_batch`.
CREATE MACRO _is_loading(name) AS
    regexp_matches(name, coalesce(
        getvariable('loader_pattern'),
        '(?i)^enumerate\((DataLoader|DataPipe)\)|^[#\s]*(data[ _-]?load|load[ _-]?(data|batch)|(get|next|fetch)[ _-]?batch)'
        || '|dataloader\.py\(\d+\): __next__|\.py\(\d+\): _?(load|get|next|fetch)_batch$'
        -- tf.data, and PyTorch's loader as VizTracer spells it.
        || '|^IteratorGetNext(AsOptional)?Op::DoCompute$|^_BaseDataLoaderIter\.__next__ \('
    ));
