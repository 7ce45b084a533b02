-- The programs that destroy something other than the files that they name.
--
-- A row is programs, a kind of loss, and forms. A form is words that the arguments hold, in lower case and in that
-- order; options may stand anywhere. `a|b` is either, `*` is any text, and `!a` must be absent. An empty form
-- always fits. Four kinds need no form: a "query" is read from the arguments and input, a "request" is HTTP, a
-- "runner" starts a command elsewhere, and a "launcher" starts the installed program that its first word names.
-- A "replacement" is no loss when the line has passed on what the same program lists with `-l`.
local among = require("lib.among")

local M = {}

local DISK =
  "/dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*|/dev/mapper/*|/dev/md*"
local RAILS = "db:drop*|db:reset|db:purge*|db:truncate_all|db:schema:load|db:migrate:reset|db:seed:replant"
local ARTISAN = "migrate:fresh|migrate:reset|migrate:refresh|db:wipe|doctrine:database:drop|doctrine:schema:drop"
local DJANGO = "flush|reset_db|reset_schema"
local KUBERNETES = "ns|ns/*|namespace*|pv|pv/*|pvc*|persistentvolume*|crd*|customresourcedefinition*|sts*|statefulset*"
  .. "|deploy|deploy/*|deployment*|secret*|node|nodes|all|project|cluster*"

-- stylua: ignore
local ROWS = {
  { "git", "history", "reflog expire --expire=now|--expire=all|--expire-unreachable=now|--expire-unreachable=all",
    "gc --prune=now|--prune=all", "filter-repo !--analyze", "filter-branch" },
  { "git-filter-repo bfg", "history", "!--analyze" },
  { "git", "stash", "update-ref -d refs/stash" },

  { "psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd sqlplus cqlsh clickhouse clickhouse-client cockroach snowsql "
    .. "mongo mongosh cypher-shell usql bq turso wrangler supabase prisma heroku rails manage.py artisan invoke-sqlcmd "
    .. "python node bun ruby php", "query" },
  { "dropdb pg_dropcluster", "database", "" },
  { "mysqladmin mariadb-admin", "database", "drop" },
  { "pg_restore mongorestore mongoimport", "database", "--clean|--drop|-c !-l|--list" },
  { "redis-cli valkey-cli keydb-cli", "database", "flushall|flushdb", "del|unlink $(*" },
  { "rails rake", "database", RAILS },
  { "php artisan sail console symfony", "database", ARTISAN },
  { "manage.py django-admin django", "database", DJANGO, "migrate zero" },
  { "python", "database", "*manage.py " .. DJANGO, "*manage.py migrate zero" },
  { "prisma", "database", "migrate reset", "db push --force-reset|--accept-data-loss" },
  { "npm pnpm yarn bun make just task", "database", "db:drop|db:reset|db:wipe|db-drop|db-reset|drop-db|reset-db",
    "prisma migrate reset" },
  { "npm pnpm yarn bun cargo", "launcher" },
  { "sequelize sequelize-cli typeorm mikro-orm", "database", "db:drop|db:migrate:undo:all|schema:drop|schema:fresh" },
  { "knex", "database", "migrate:rollback --all" },
  { "mix", "database", "ecto.drop|ecto.reset" },
  { "alembic flask", "database", "downgrade base !--sql" },
  { "flyway", "database", "clean" },
  { "liquibase", "database", "drop-all|dropall" },
  { "sqlx diesel dotnet", "database", "database|db drop|reset" },
  { "dbmate migrate goose", "database", "drop|reset !create|new" },
  { "supabase", "database", "db reset" },
  { "heroku", "database", "pg:reset" },
  { "turso pscale neon neonctl influx", "database",
    "db|database|databases|branch|branches|projects|bucket destroy|delete" },
  { "wp", "database", "db drop|reset|clean", "site empty" },

  { "terraform tofu terragrunt", "service", "destroy !plan", "apply -destroy|--destroy",
    "workspace delete", "state rm" },
  { "pulumi", "service", "destroy|down", "stack rm", "state delete" },
  { "cdk cdktf sst vagrant helmfile kamal", "service", "destroy|remove" },
  { "serverless sls sam amplify eksctl kops copilot", "service", "remove|delete" },
  { "kubectl oc k", "service", "delete " .. KUBERNETES .. " !pod|pods|po|job|jobs",
    "delete -f|-k|--filename*|--kustomize*" },
  { "helm", "service", "uninstall|delete|del !plugin|repo" },
  { "aws", "service", "s3 rm|rb", "s3 sync --delete", "schedule-key-deletion",
    "delete-*|terminate-*|purge-*|batch-delete-* !delete-message*" },
  { "gcloud az doctl hcloud linode-cli oci scw openstack vultr-cli", "service",
    "delete|delete-batch|destroy|purge|terminate|rm !config|configurations|extension" },
  { "gsutil bq s3cmd mc", "service", "rm|rb|del", "rsync -d" },
  { "rclone", "service", "purge|delete|deletefile", "sync" },
  { "heroku", "service", "destroy|apps:destroy|addons:destroy|pg:backups:delete" },
  { "fly flyctl", "service", "destroy", "apps|volume|volumes|vol delete|rm" },
  { "vercel netlify railway wrangler supabase", "service", "remove|rm|delete|sites:delete !env" },
  { "firebase", "service",
    "firestore:delete|database:remove|*:databases:delete|hosting:sites:delete|functions:delete" },
  { "gh glab", "service", "repo|release delete", "repo sync --force" },
  { "gh", "ref", "api *git/refs/* -xdelete|--method=delete|delete",
    "api *git/refs/* -fforce=true|--field=force=true|force=true|--input|--input=*",
    "api graphql *deleteref(*|*updateref(*|*updaterefs(*" },
  { "npm pnpm", "service", "unpublish" },
  { "kafka-topics kafka-topics.sh", "service", "--delete" },
  { "rabbitmqctl", "service", "reset|force_reset|purge_queue|delete_vhost" },
  { "vault", "service", "destroy", "metadata delete", "secrets disable" },
  { "restic borg velero etcdctl", "service", "forget|delete|del" },
  { "docker podman nerdctl", "service", "volume rm|remove|prune", "system prune --volumes", "system reset",
    "compose down -v|--volumes" },
  { "docker-compose podman-compose", "service", "down -v|--volumes" },
  { "curl http https xh gh invoke-restmethod invoke-webrequest irm", "request" },
  { "ssh docker podman nerdctl docker-compose kubectl oc heroku fly flyctl railway doppler op aws-vault", "runner" },

  { "dd", "machine", (DISK:gsub("/dev/", "of=/dev/")) },
  { "mkfs mke2fs mkswap shred blkdiscard tee", "machine", DISK },
  { "wipefs sgdisk", "machine", DISK .. " -a|--all|-z|--zap*|--clear" },
  { "parted cryptsetup nvme", "machine", "mklabel|rm|luksformat|erase|lukserase|format" },
  { "diskutil", "machine", "erase*|zerodisk|secureerase|partitiondisk|reformat|deletevolume|deletecontainer" },
  { "zfs zpool btrfs tmutil", "machine", "destroy|delete" },
  { "lvremove vgremove pvremove format-volume clear-disk remove-partition", "machine", "" },
  { "crontab userdel", "machine", "-r|--remove" },
  { "crontab", "replacement", "!-l|-e|-t|-v|-n" },
}

M.DISK = DISK

---@param program string
---@return string name In lower case, without a version or a file system: `python3.12`, `mkfs.ext4`.
function M.name(program)
  local name = program:lower()
  return name:match("^python%f[^%a]") or name:match("^(mkfs)%.") or name
end

---@param program string
---@return string[][]? rows nil for a program that has none.
function M.of(program)
  local name, rows = M.name(program), nil
  for _, row in ipairs(ROWS) do
    if among(row[1], name) then
      rows = rows or {}
      rows[#rows + 1] = row
    end
  end
  return rows
end

return M
