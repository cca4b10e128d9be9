-- summary: Numbers as words, for explanations that SQL writes.

-- [0, 1, 2, 7] as `0-2,7`. The list must be sorted.
CREATE MACRO _ranges(numbers) AS
    ltrim(array_to_string(list_transform(numbers, lambda n, i:
        CASE
            WHEN i = 1 OR numbers[i - 1] <> n - 1 THEN ',' || n
            WHEN numbers[i + 1] IS DISTINCT FROM n + 1 THEN '-' || n
            ELSE ''
        END
    ), ''), ',');

CREATE MACRO _ranks_text(ranks) AS if(len(ranks) = 1, 'rank ', 'ranks ') || _ranges(ranks);

CREATE MACRO _percent_text(share) AS format('{:.0f}%', 100 * share::DOUBLE);

CREATE MACRO _counted(number, noun) AS number || ' ' || noun || if(number = 1, '', 's');

CREATE MACRO _capitalised(text) AS upper(text[1]) || text[2:];

CREATE MACRO _sorted_set(numbers) AS list_sort(list_distinct(coalesce(numbers, [])))::INTEGER[];

CREATE MACRO _times_text(ratio) AS printf(if(ratio < 100, '%.3g', '%.0f'), ratio::DOUBLE) || ' times';
