SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', foreign_key_checks = 0, autocommit = 1;
INSERT INTO `orders` (`id`,`app`,`note`) VALUES (_utf8mb4 X'31',_binary X'617070',_binary X'6170702E6F7264657273')
,(_utf8mb4 X'32',_binary X'776562',_binary X'62')
;
