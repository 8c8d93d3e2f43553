-- Gives a copy of tests/recordings/causes/sm_full.gpuwait.gz what no recording has, so that the JSON fields
-- for it appear: a broken run, a skipped point, an overloaded task, and another user of the GPU.
UPDATE recording SET partial = 'a worker died';
INSERT INTO points VALUES (2, 'it needs MPS');
INSERT INTO parameters SELECT 2, name, 'other' FROM parameters WHERE point_id = 0;
UPDATE device_clocks SET drift_ppm = 1.5;
INSERT INTO packed_jobs SELECT task_id, 1000, NULL, NULL, 0 FROM packed_jobs ORDER BY rowid DESC LIMIT 1;
INSERT INTO gaps SELECT id, start_ns + 1000, end_ns - 1000 FROM ops
  WHERE job_id IS NOT NULL ORDER BY end_ns - start_ns DESC LIMIT 1;
